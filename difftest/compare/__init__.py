"""What tells two pieces of machine code apart: their instructions, their loops and their cost."""
