"""AWS's and CloudQuery's own formats: ARNs, regions, row ids and policies. Nothing here reads a database."""
