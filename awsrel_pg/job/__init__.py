"""The main job: survey the tables, index the targets, scan the rows, and write what changed."""
