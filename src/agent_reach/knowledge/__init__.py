"""Documents and the graph."""
