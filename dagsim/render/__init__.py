"""Shows DAGs and machine code: as text, as dot, and on the explorer page."""
