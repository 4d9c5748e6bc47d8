"""Builds a DAG for each block of an IR function."""

from dag.builder.function import FunctionBuilder

__all__ = ["FunctionBuilder"]
