"""The catalog's format: its facts, and the small languages of paths, templates and ARN shapes in them."""
