"""Talking to PostgreSQL: connections, transactions, locks and snapshots."""
