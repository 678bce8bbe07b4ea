"""Talking to PostgreSQL: connections, stored SQL, snapshots and migrations."""
