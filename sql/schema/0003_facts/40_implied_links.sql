-- The two halves of implied links. catalog/questions/implied.toml has the rules.

create table awsrel_implied_references (
    like fact_columns,
    rule text not null,
    field text not null,
    key bytea,  -- a hash of the host name, or of the key that the target has
    other_key bytea,  -- a hash of the wildcard that covers the host name, or of the rule's except_key
    named text collate "C",  -- the target's address, ARN, id or name, where that cannot be a secret
    tables text[],  -- those in which the target can be; NULL is any
    account text,  -- the target's; NULL is any, and '' is the holder's
    region text,  -- likewise
    is_public boolean not null  -- outside a VPC, the holder looks a host name up in public DNS only
);
create index awsrel_implied_references_by_key on awsrel_implied_references (key) where key is not null;
create index awsrel_implied_references_by_wildcard on awsrel_implied_references (other_key) where rule = 'host_name';
create index awsrel_implied_references_by_name on awsrel_implied_references (named) where named is not null;

create table awsrel_implied_targets (
    like fact_columns,
    key bytea not null,
    region text  -- if only holders in this region can mean it
);
create index awsrel_implied_targets_by_key on awsrel_implied_targets (key);

-- The expression is that of awsrel_host_key, which an index cannot call because each upgrade replaces it.
create index awsrel_host_names_by_key on awsrel_host_names
    (substr(sha256(decode(replace(host, '\', '\\'), 'escape')), 1, 12));
