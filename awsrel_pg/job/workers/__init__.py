"""The processes that index and scan the rows."""
