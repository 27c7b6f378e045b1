"""Real LLVM, campaigns and the command line."""
