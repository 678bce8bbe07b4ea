-- An incremental table's rows, as `t`: the newest copy of each.
(
    select *
    from (select *, rank() over (partition by t._cq_id, {group} order by {time} desc nulls last) as _awsrel_age from {rows}) t
    where _awsrel_age = 1
) t
