"""Machine instructions, and the passes on them before and after register allocation."""
