"""What the IR behind the memory operands tells the scheduler."""
