-- One row of each sync whose _cq_id is a hash (a version 5 UUID). A table's key can differ between syncs.
copy (
    select {columns}
    from {rows}
    where substr(_cq_id::text, 15, 1) = '5'
        and ctid = any(array(select min(ctid) from {rows} where substr(_cq_id::text, 15, 1) = '5' group by {sync}))
) to stdout
