-- awsrel.writing tells the trigger on our tables that these writes are a run's.
set local awsrel.writing = 'on';
set local random_page_cost = 1.1;
-- The planner knows nothing of a new sync group, and takes a join on three columns for a selective one.
-- Either would have it loop over a table once for each row of another.
set local enable_nestloop = off;
set local default_statistics_target = 10;
set local work_mem = '64MB';
set local maintenance_work_mem = '256MB';

-- What the run replaces, for its history.
create temporary table awsrel_added_edges on commit drop as table aws_resource_relationships with no data;
create temporary table awsrel_removed_edges on commit drop as table aws_resource_relationships with no data;
create temporary table awsrel_inserted_resources on commit drop as table awsrel_resources with no data;
create temporary table awsrel_replaced_resources on commit drop as table awsrel_resources with no data
