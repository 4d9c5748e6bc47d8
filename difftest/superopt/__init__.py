"""The superoptimiser: finds and proves shorter instructions for what a DAG does lane by lane."""
