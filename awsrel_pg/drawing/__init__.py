"""The graph as a picture: one HTML file that needs no network."""
