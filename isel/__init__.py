"""From a DAG to machine instructions, for any target."""
