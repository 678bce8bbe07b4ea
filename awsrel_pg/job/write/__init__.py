"""Writing the edges, and what a run keeps beside them."""
