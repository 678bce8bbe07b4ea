"""Streaming the graph, or a part of it, to a file."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from awsrel_pg.errors import Refused
from awsrel_pg.graph_files.files import Written, replacing, require_writable
from awsrel_pg.graph_files.formats import WRITERS, write_neo4j
from awsrel_pg.questions.session import Row, filters, session
from awsrel_pg.questions.tags import tag_list

FORMATS = (*WRITERS, "neo4j")
SUFFIXES = {
    "": "csv",
    ".csv": "csv",
    ".jsonl": "jsonl",
    ".graphml": "graphml",
    ".dot": "dot",
    ".gv": "dot",
    ".mmd": "mermaid",
}


def export(
    output: str | Path | TextIO,
    dsn: str = "",
    *,
    schema: str | None = None,
    format: str | None = None,
    resource: str | None = None,
    depth: int | None = None,
    account: str | None = None,
    region: str | None = None,
    table: str | None = None,
    tags: str | Iterable[str] | None = None,
    sync_group: str | None = None,
    records: bool = False,
    limit: int | None = None,
) -> Written:
    """Writes to a file, or for `neo4j` to a directory. The format is by default the suffix's, or CSV without one."""
    target = Path(output) if isinstance(output, str) else output
    suffix = target.suffix.lower() if isinstance(target, Path) else ""
    chosen = format or SUFFIXES.get(suffix, suffix)
    if chosen not in FORMATS:
        raise Refused(f'There is no format "{chosen}". Give --format one of {", ".join(FORMATS)}.')
    if isinstance(target, Path):
        require_writable(target, directory=chosen == "neo4j")
    elif chosen == "neo4j":
        raise Refused("Neo4j's import takes two files. Name a directory for them with --output.")

    counts: Counter[str] = Counter()
    scope = filters(account, region, table, sync_group) | {"tags": tag_list(tags)}
    with session(dsn, schema) as opened, ExitStack() as stack:
        rows = opened.stream(
            "awsrel_graph", resource=resource, max_depth=depth, max_rows=limit, records=records, **scope
        )
        stack.enter_context(closing(rows))
        # Refusals and notes come with the first row, and must be known before anything is written.
        elements = _counted(chain(list(islice(rows, 1)), rows), counts)
        if not isinstance(target, Path):
            WRITERS[chosen](elements, opened.notes, target)
        elif chosen == "neo4j":
            write_neo4j(elements, *stack.enter_context(replacing(target / "nodes.csv", target / "relationships.csv")))
        else:
            WRITERS[chosen](elements, opened.notes, *stack.enter_context(replacing(target)))
    return Written(counts["node"], counts["link"], opened.notes)


def _counted(rows: Iterator[Row], counts: Counter[str]) -> Iterator[Row]:
    for row in rows:
        counts[row["element"]] += 1
        yield row
