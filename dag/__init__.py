"""The SelectionDAG: nodes, building from IR, analyses, generic combines and dumps."""
