"""What all code is written with: the builder, its values, and the CPU's opcodes."""
