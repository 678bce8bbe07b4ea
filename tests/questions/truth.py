"""acme's truth files, as links between top-level rows. Nothing here reads what awsrel-pg stores."""

import json
import lzma
from collections import defaultdict
from functools import cache

import psycopg

from tests.support import DATA
from tests.support.rows import catalog


class Truth:
    def __init__(self, dsn, day):
        self.rows, self._by_table = {}, defaultdict(list)
        with psycopg.connect(dsn) as connection:
            for (table,) in connection.execute("select tablename from pg_tables").fetchall():
                if table in catalog().tables:
                    for (cells,) in connection.execute(f"select to_jsonb(t) from {table} t"):
                        self.rows[table, cells["_cq_id"]] = cells
                        self._by_table[table].append((table, cells["_cq_id"]))
        with lzma.open(DATA / f"acme-day{day}.truth.jsonl.xz") as file:
            self.lines = list(map(json.loads, file))
        self.links = [
            (self.name(self.pick(line["a"])[0]), self.name(target), line["note"])
            for line in self.lines
            if line["expect"] == "edge"
            for target in self.pick(line["b"] if line["hard"] == "sns-subscription" else line.get("b_exact", line["b"]))
        ]
        self.pairs = {(a, b) for a, b, _ in self.links if a != b}
        # The files leave out what AWS makes by itself, such as default subnets and automatic snapshots.
        self.known = {end for pair in self.pairs for end in pair}

    def pick(self, spec):
        wanted = spec["where"].items()
        return [node for node in self._by_table[spec["table"]] if wanted <= self.rows[node].items()]

    def name(self, node):
        """The table and ARN, or id, of a row's top-level parent."""
        while parent := catalog().tables[node[0]].parent:
            node = parent, self.rows[node]["_cq_parent_id"]
        cells = self.rows[node]
        # Each end lists a peering connection, under an ARN of its own.
        return node[0], cells.get("vpc_peering_connection_id") or cells.get("arn") or node[1]

    def names(self, rows, prefix=""):
        """The same for an answer's rows, without those that have no row."""
        nodes = ((row[f"{prefix}table"], row[f"{prefix}cq_id"]) for row in rows)
        return {self.name(node) for node in nodes if node in self.rows}

    def all(self, table, **where):
        return sorted({self.name(node) for node in self.pick({"table": table, "where": where})})


truth_of = cache(Truth)
