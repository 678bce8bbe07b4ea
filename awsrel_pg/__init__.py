"""A relationship graph for the AWS resources that CloudQuery syncs into PostgreSQL."""
