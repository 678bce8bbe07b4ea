-- What goes with every answer: when the rows were synced, and the accounts' names by id.
select awsrel_synced_at(%(group)s),
       (
           select coalesce(jsonb_object_agg(account, awsrel_account_name(account, %(group)s)), '{}')
           from (select distinct account from awsrel_account_names) named
       )
