"""The graph as a file: data for other tools (`export`), or one HTML page that needs no network (`draw`)."""
