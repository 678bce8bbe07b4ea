"""The questions as Python functions. Each calls a stored function, which holds the logic and the defaults."""
