"""The questions that people ask of the graph. The answers come from the functions in sql/schema/0002_questions."""
