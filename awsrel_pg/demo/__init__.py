"""The demo: a throw-away PostgreSQL with the sample estate in it."""
