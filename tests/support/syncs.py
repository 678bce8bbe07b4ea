"""Writing made-up rows as CloudQuery's destination would, and reading edges back."""

from psycopg import sql

from tests.support.rows import A, R, as_text, row

EDGE_COLUMNS = [
    "_cq_id", "_cq_sync_group_id", "_cq_sync_time", "_cq_source_name", "source_table", "source_cq_id",
    "source_identifier", "target_table", "target_cq_id", "source_column", "relationship_type", "target_identifier",
    "source_account_id", "source_region",
]  # fmt: skip
TYPES = {"_cq_id": "uuid", "_cq_parent_id": "uuid", "_cq_sync_time": "timestamp"}
ONE, TWO, THREE = "2024-03-01 01:00:00", "2024-03-01 02:00:00", "2024-03-01 03:00:00"


def sync(db, *rows, time=ONE, source="aws", group=None, append=False):
    """Creates tables and columns as needed. Unless appending, a row replaces the one with its id and group."""
    stamp = {"_cq_sync_time": time, "_cq_source_name": source} | ({} if group is None else {"_cq_sync_group_id": group})
    key = sql.SQL("_cq_id" if group is None else "_cq_id, _cq_sync_group_id")
    for table, own in rows:
        name, cells = sql.Identifier(table), stamp | own
        kinds = {c: TYPES.get(c, "jsonb" if isinstance(v, dict | list) else "text") for c, v in cells.items()}
        columns = [sql.SQL("{} {}").format(sql.Identifier(column), sql.SQL(kind)) for column, kind in kinds.items()]
        constraints = [] if append else [sql.SQL("primary key ({})").format(key)]
        db.execute(
            sql.SQL("create table if not exists {} ({})").format(name, sql.SQL(", ").join(columns + constraints))
        )
        additions = sql.SQL(", ").join(sql.SQL("add if not exists {}").format(column) for column in columns)
        db.execute(sql.SQL("alter table {} {}").format(name, additions))
        if not append:
            values = [cells["_cq_id"]] if group is None else [cells["_cq_id"], group]
            db.execute(sql.SQL("delete from {} where ({}) = ({})").format(name, key, sql.SQL(", ").join(values)))
        db.execute(
            sql.SQL("insert into {} ({}) values ({})").format(
                name, sql.SQL(", ").join(map(sql.Identifier, cells)), sql.SQL(", ").join(map(as_text, cells.values()))
            )
        )


def edges(db, *columns, where="true"):
    select = ", ".join(f"{column}::text" for column in columns or EDGE_COLUMNS)
    return set(db.execute(f"select {select} from aws_resource_relationships where {where}"))


def links(db, *more):
    """Each reference's holder and target, by the last word of their ARNs."""
    found = edges(db, "source_identifier", "target_identifier", *more, where="relationship_type ~ '^(arn|id|name)_'")
    return {(source.rpartition(":")[2], target.rpartition(":")[2], *rest) for source, target, *rest in found}


def topic(name, account=A, **cells):
    return row("aws_sns_topics", account_id=account, region=R, arn=f"arn:aws:sns:{R}:{account}:{name}", **cells)


def queue(name, refers_to=None, account=A, **cells):
    note = refers_to and refers_to.cells["arn"]
    arn = f"arn:aws:sqs:{R}:{account}:{name}"
    return row("aws_sqs_queues", account_id=account, region=R, arn=arn, **{"note": note} | cells)
