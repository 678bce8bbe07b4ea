-- Holds the rows whose facts are out of date, but for those of whole tables.
create temporary table awsrel_outdated_rows on commit drop as {by_id};
analyze awsrel_outdated_rows
