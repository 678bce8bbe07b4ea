-- awsrel.writing tells the trigger on our tables that these writes are a run's.
set local awsrel.writing = 'on';
set local random_page_cost = 1.1;
set local work_mem = '64MB';
set local maintenance_work_mem = '256MB';

-- What the run replaces, for its history.
create temporary table awsrel_added_edges on commit drop as table aws_resource_relationships with no data;
create temporary table awsrel_removed_edges on commit drop as table aws_resource_relationships with no data;
create temporary table awsrel_replaced_resources on commit drop as table awsrel_resources with no data
