"""From a legal DAG to machine instructions: matching, scheduling and emission."""
