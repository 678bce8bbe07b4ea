"""Working out what a Terraform plan does to the graph. Nothing here needs a database.

plan_file.py reads the plan, lookups.py says how to find each change in the graph, and outcome.py decides what goes
and which links the plan removes. A plan holds secrets in clear, so only the ids of its resources leave this package.
"""
