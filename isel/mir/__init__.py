"""Machine instructions, their stack frame, and their listing."""
