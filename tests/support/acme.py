"""The sample estate's dumps and truth files, and the scoring of a graph against them."""

import json
import lzma
from collections import defaultdict

from psycopg import sql

from awsrel_pg.demo.estate import load_dump, read_dump
from tests.support import DATA
from tests.support.rows import catalog


def load_both_days(dsn, mode):
    load_dump(dsn, read_dump(DATA / f"acme-{mode}.sql.xz"))


def synced_tables(db):
    found = db.execute("select tablename from pg_tables where schemaname = 'public' order by 1")
    return [name for (name,) in found if name in catalog().tables]


def mistakes(db, day):
    """The truth file's links that no edge makes, its decoys that one does, and how many lines were checked."""
    rows = defaultdict(dict)
    for table in synced_tables(db):
        for (cells,) in db.execute(sql.SQL("select to_jsonb(t) from {} t").format(sql.Identifier(table))):
            rows[table][cells["_cq_id"]] = cells

    def resource(table, cq_id):
        parent = catalog().tables[table].parent
        return resource(parent, rows[table][cq_id]["_cq_parent_id"]) if parent else (table, cq_id)

    def pick(spec):
        wanted = spec["where"].items()
        return {resource(spec["table"], one) for one, cells in rows[spec["table"]].items() if wanted <= cells.items()}

    edges = db.execute("""
        select source_table, source_cq_id::text, target_table, target_cq_id::text from aws_resource_relationships
        where relationship_type not in ('account_reference', 'region_reference')""")
    joined = {(resource(*edge[:2]), resource(*edge[2:])) for edge in edges if edge[3] in rows[edge[2]]}
    wrong, checked = [], 0
    for line in map(json.loads, lzma.decompress((DATA / f"acme-day{day}.truth.jsonl.xz").read_bytes()).splitlines()):
        (source,) = pick(line["a"])
        if targets := pick(line["b"]) | (pick(line["b_exact"]) if "b_exact" in line else set()):
            checked += 1
            if any((source, target) in joined for target in targets) != (line["expect"] == "edge"):
                wrong.append(line)
    return wrong, checked
