-- awsrel.writing tells the trigger on our tables that these writes are a run's.
set local awsrel.writing = 'on';
set local work_mem = '64MB';
set local maintenance_work_mem = '256MB'
