"""The assertion build of LLVM inside the triton wheel.

The worker imports this package without site-packages, so it must stay free of imports.
"""
