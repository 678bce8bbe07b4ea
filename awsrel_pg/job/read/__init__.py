"""Reading the synced tables: what they hold, which rows count, and the queries that fetch them."""
