"""From a legal DAG to machine instructions: patterns, matching, scheduling and emission."""
