-- Reading derived facts. A fact table holds every sync group's facts, and some also hold those that the last run
-- removed. A moment says which of them to read.

create type awsrel_moment as (
    sync_group text,  -- one group, or NULL for the current graph
    superseded jsonb,  -- its keys are the values of row_scope that a newer group had replaced by then
    before_pass bigint  -- NULL for the present
);

create function awsrel_scope(sync_group text, source_name text, account_id text) returns text immutable
return sync_group || E'\t' || source_name || E'\t' || account_id;

create function awsrel_now(picked text) returns awsrel_moment stable
return row(
    picked,
    (
        select coalesce(jsonb_object_agg(awsrel_scope(sync_group, source_name, account_id), true), '{}')
        from awsrel_groups
        where superseded and picked is null
    ),
    null
);

-- The current graph before the latest sync. NULL until two syncs have had their facts derived.
create function awsrel_before() returns awsrel_moment stable
return (
    select row(null, superseded_before, latest_pass)::awsrel_moment from awsrel_derivation where latest_pass > first_pass
);

-- Each fact table gets a function of its own name, which returns the facts of one moment: `from awsrel_detail_tags(moment)`.
-- PostgreSQL inlines it, so the table's indexes serve the caller. The planner would take the bare conditions to be
-- selective, which they seldom are, so CASE hides them from it.
-- Its argument is inlined too, so a call of awsrel_now in that place would be repeated for each row.
do $$
declare
    facts regclass;
begin
    for facts in
        select attrelid
        from pg_attribute
        join pg_class c on c.oid = attrelid
        where attname = 'removed_in' and c.relkind = 'r' and c.relname like 'awsrel\_%'
            and c.relnamespace = (select relnamespace from pg_class where oid = 'awsrel_version'::regclass)
        order by c.relname
    loop
        execute format($function$
            create function %1$s(moment awsrel_moment) returns setof %1$s stable
            begin atomic
                select *
                from %1$s f
                where case
                    when f.row_group <> moment.sync_group or moment.superseded ? f.row_scope then null
                    when moment.before_pass is null then nullif(f.removed_in is null, false)
                    when f.added_in < moment.before_pass then true
                end is not null;
            end
        $function$, facts);
    end loop;
end
$$;

-- The synced tables that an analysis wanted and did not get, or got only in part. An answer that they could change is unknown.
create function awsrel_lacking(wanted_by text) returns table (table_name text, reason text, columns text[]) stable
begin atomic
    select i.table_name, i.state, i.missing_columns
    from awsrel_fact_inputs i
    where i.analysis = wanted_by and (i.state <> 'read' or i.missing_columns <> '{}');
end;
