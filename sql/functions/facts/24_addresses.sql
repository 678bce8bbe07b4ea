-- Who owns a network interface, and what an account is called.

-- Each interface's owners. PostgreSQL inlines it, so a condition on either end is served by an index.
-- An owner comes once for each field that says so. It may have no row, if the interface names it.
create function awsrel_interface_owners(picked text)
returns table (interface_id uuid, owner_table text, owner_id uuid, field text, is_certain boolean) stable
begin atomic
    select i.row_id, c.row_table collate "default", c.row_id, c.field, c.is_certain
    from (select awsrel_now(picked) as moment offset 0) present
    cross join awsrel_interfaces(present.moment) i
    join awsrel_interface_claims(present.moment) c on c.claim = i.interface_id
    union all
    select i.row_id, c.row_table collate "default", c.row_id, c.field, c.is_certain
    from (select awsrel_now(picked) as moment offset 0) present
    cross join awsrel_interfaces(present.moment) i
    join awsrel_interface_claims(present.moment) c on c.claim = i.placement
    union all
    -- Anyone can write an id in a description. The catalog reads names only from the descriptions that AWS writes.
    select e.source_cq_id, e.target_table, e.target_cq_id, e.source_column, true
    from awsrel_edges(picked) e
    where e.source_table = 'aws_ec2_network_interfaces'
        and (e.source_column = 'attachment.InstanceId' or e.source_column = 'description' and (
            e.relationship_type = 'name_reference'
            or exists (select from awsrel_interfaces i where i.row_id = e.source_cq_id and i.is_managed)
        ));
end;

create function awsrel_account_name(account_id text, picked text) returns text stable
return (
    select n.name
    from awsrel_account_names n
    where n.account = account_id
    -- The organisation is often synced in a group of its own, so any group's name will do.
    order by n.row_group = picked is true desc, n.rank, n.added_in desc, n.row_group desc, n.name
    limit 1
);
