"""The graph as data, for other tools."""
