"""Small made-up estates, synced into a real database."""

import uuid

import psycopg
from psycopg import sql

import awsrel_pg
from tests.support.rows import A, R, Row, as_text, row

HERE = {"account_id": A, "region": R}
TYPES = {"_cq_id": "uuid", "_cq_parent_id": "uuid", "_cq_sync_time": "timestamp"}
HOSTILE_NAMES = [
    '</script><img src=x onerror="window.ran=1"><!--',
    '"]; injected -> node; x["',
    "=SUM(1,2)",
    "two\nlines \x1b[31mred \u202e\ufffe",
    "&amp; ]]> \\N `*md*` #35; $script 通知 \\",
]


def ec2_id(prefix, number):
    return f"{prefix}-{number:017x}"


def ec2(table, kind, column, own_id, account=A, region=R, **cells):
    arn = f"arn:aws:ec2:{region}:{account}:{kind}/{own_id}"
    return row(f"aws_ec2_{table}", **{"arn": arn, "account_id": account, "region": region, column: own_id} | cells)


def group(number, *allowed, **cells):
    """A security group that lets in others."""
    rules = [{"UserIdGroupPairs": [{"GroupId": ec2_id("sg", other)} for other in allowed]}]
    cells = {"group_name": f"g{number}", "ip_permissions": rules} | cells
    return ec2("security_groups", "security-group", "group_id", ec2_id("sg", number), **cells)


def volume(number, **cells):
    return ec2("ebs_volumes", "volume", "volume_id", ec2_id("vol", number), **{"attachments": []} | cells)


def instance(number, **cells):
    return ec2("instances", "instance", "instance_id", ec2_id("i", number), **cells)


def queue(name, account=A, **cells):
    return row("aws_sqs_queues", arn=f"arn:aws:sqs:{R}:{account}:{name}", account_id=account, region=R, **cells)


def function(name, **configuration):
    arn = f"arn:aws:lambda:{R}:{A}:function:{name}"
    return row("aws_lambda_functions", arn=arn, **HERE, configuration={"FunctionName": name} | configuration)


def arn(made):
    return made.cells["arn"]


def with_cells(rows, **cells):
    return [Row(one.table, one.cells | cells) for one in rows]


def dated(day, rows, source="aws"):
    return with_cells(rows, _cq_sync_group_id=f"day{day}", _cq_source_name=source, _cq_sync_time=f"2024-03-0{day}")


def with_random_ids(rows):
    ids = {one.cells["_cq_id"]: str(uuid.uuid4()) for one in rows}
    return [
        Row(table, cells | {key: ids[cells[key]] for key in TYPES if cells.get(key) in ids}) for table, cells in rows
    ]


def sync(dsn, rows, empty=(), schema="public"):
    """Replaces all the synced tables."""
    tables = {name: [] for name in empty}
    for table, cells in rows:
        tables.setdefault(table, []).append(cells)
    with psycopg.connect(dsn) as connection:
        old = "select tablename from pg_tables where schemaname = %s and tablename ~ '^aws_(?!resource_)'"
        for (name,) in connection.execute(old, [schema]).fetchall():
            connection.execute(sql.SQL("drop table {}").format(sql.Identifier(schema, name)))
        for name, held in tables.items():
            columns = list(dict.fromkeys(["_cq_id", *(column for cells in held for column in cells)]))
            definitions = sql.SQL(", ".join(f'"{column}" {TYPES.get(column, "text")}' for column in columns))
            table = sql.Identifier(schema, name)
            connection.execute(sql.SQL("create table {} ({})").format(table, definitions))
            with connection.cursor().copy(sql.SQL("copy {} from stdin").format(table)) as copy:
                for cells in held:
                    copy.write_row([as_text(cells.get(column)) for column in columns])


def build(dsn, rows, empty=(), **settings):
    sync(dsn, rows, empty, settings.get("schema", "public"))
    return awsrel_pg.run(dsn, **settings)


def names(answer):
    return {one["name"] for one in answer}


def identifiers(answer):
    return {one["identifier"] for one in answer}


def said(answer, words):
    return any(words in note for note in answer.notes)
