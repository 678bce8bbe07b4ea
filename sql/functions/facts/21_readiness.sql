-- Whether the facts cover a graph. Release 0.1.0 derived none, and after an upgrade from it a shard or a run with
-- --sync-group derives only its own rows' facts. To answer from those alone would say "nothing" for the others.

create function awsrel_has_facts(picked text) returns boolean stable
return exists (
    select from awsrel_derivation d
    where not exists (select from awsrel_graph_readings(picked) r where r.run_id < d.first_pass)
);

create function awsrel_require_facts(picked text) returns void stable
return awsrel_require(
    awsrel_has_facts(picked),
    'This question needs facts that no run has derived for all of this graph since the upgrade. '
        'Run `awsrel-pg run` once without --sync-group, or all of its shards.'
);
