"""Printing the answers. JSON and CSV hold the functions' rows as they are; notes go to stderr."""

import logging
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from awsrel_pg.cli.logs import logger
from awsrel_pg.cli.options import Format
from awsrel_pg.cli.output import print_rows
from awsrel_pg.questions.naming import full_name, local_part, reason
from awsrel_pg.text import printable

if TYPE_CHECKING:
    from awsrel_pg.questions.session import Answer, Row

Line = tuple[str, str]  # a resource, and why it is there

MAX_INDENT = 72  # of the reasons
EXAMPLES = 3
CAUSES = {
    "table_not_synced": "The table is not synced",
    "account_or_region_not_synced": "The table has no rows from that account or region",
    "target_gone": "The target is gone",
    "gone_or_foreign": "The target is gone, or another account's",
    "ambiguous": "The reference fits several resources",
    "unknown_arn_shape": "The ARN's shape is unknown",
    "too_large": "The cell is too large or too deeply nested to scan",
    "rows_without_id": "The rows have no _cq_id",
    "table_unreadable": "The table is unreadable",
    "table_skipped": "Skipped by --skip-tables",
    "columns_skipped": "Skipped by --skip-columns",
    "type_skipped": "Skipped by --types",
}


def print_show(answer: "Answer", output_format: Format = Format.table) -> None:
    _print(answer, output_format, lambda: _print_tree(answer, "Nothing refers to it, and it refers to nothing."))


def print_impact(answer: "Answer", output_format: Format = Format.table) -> None:
    def for_people() -> None:
        _print_tree(answer, "Nothing in the graph depends on it.")
        if answer.rows:
            count = "At least " * answer.truncated + f"{len(answer):,}"
            print(f"\n{count} {'resource depends' if len(answer) == 1 else 'resources depend'} on it.")

    _print(answer, output_format, for_people)


def print_path(answer: "Answer", output_format: Format = Format.table) -> None:
    def lines() -> Iterator[Line]:
        for before, row in zip([None, *answer], answer, strict=False):
            yield (f"{_arrow(row)} {_named(row, before)}", _why(row, before)) if before else (f"  {_named(row)}", "")

    _print(answer, output_format, lambda: _print_lines(list(lines())))


def print_unused(answer: "Answer", output_format: Format = Format.table) -> None:
    def status(row: "Row") -> str:
        doubts = [
            f"{words} {', '.join(tables[:EXAMPLES])}" + f" and {len(tables) - EXAMPLES} more" * (len(tables) > EXAMPLES)
            for words, tables in (("no rows there in", row["empty_tables"]), ("not fully read:", row["unread_tables"]))
            if tables
        ]
        said = "unused" if row["verified"] else "; ".join(["UNVERIFIED", *doubts])
        return said + (f"; mentioned by {row['mentions']}" if row["mentions"] else "")

    rows = [{"kind": row["kind"], **_cells(row), "status": status(row)} for row in answer]
    _print(answer, output_format, lambda: _print_table(rows, "Nothing unused was found."))


def print_dangling(answer: "Answer", output_format: Format = Format.table) -> None:
    def target(row: "Row") -> str:
        named = local_part(row["target_identifier"]) if row["target_identifier"] else "(name not stored)"
        return f"{row['target_table']} {named}{'' if row['certain'] else ' (uncertain)'}"

    rows = [{"table": row["table"], **_cells(row), "gone": target(row), "field": _why(row, row)} for row in answer]
    _print(answer, output_format, lambda: _print_table(rows, "No reference is known to dangle."))


def print_diff(answer: "Answer", output_format: Format = Format.table) -> None:
    def for_people() -> None:
        lines: list[Line] = []
        for rows in _grouped(answer, lambda row: (row["table"], row["identifier"], row["account_id"], row["region"])):
            lines.append((_named(rows[0]), ""))
            for row in rows:
                target = full_name(row["target_identifier"], row["target_name"])
                lines.append((f"  {row['change']:<7} → {row['target_table']} {target}", _field(row)))
        _print_lines(lines)
        counts = Counter(row["change"] for row in answer)
        print("\n" * bool(lines) + f"{counts['added']:,} links added, {counts['removed']:,} removed.")

    _print(answer, output_format, for_people)


def print_coverage(answer: "Answer", output_format: Format = Format.table) -> None:
    def lines() -> Iterator[str]:
        for cause, heading in CAUSES.items():
            if rows := [row for row in answer if row["cause"] == cause]:
                yield heading + _count(rows)
                for same in sorted(_grouped(rows, _gap_target), key=_references, reverse=True):
                    yield f"  {_gap_target(same[0])}{_count(same)}"
                    yield from _gap_examples(same)
                yield ""
        if tables := sorted({table for row in answer for table in row["tables_to_add"]}):
            yield "To link more, add these to the source's tables in your CloudQuery config:"
            yield "tables:"
            yield from (f"  - {table}" for table in tables)
        if not answer.rows:
            yield "Every reference that the last run found was linked."

    _print(answer, output_format, lambda: _print_lines([(line, "") for line in lines()]))


def print_notes(notes: Iterable[str]) -> None:
    sys.stdout.flush()
    for note in notes:
        if logger.isEnabledFor(logging.INFO):  # as it is when stderr must be JSON
            logger.info("%s", printable(note), extra={"event": "note"})
        else:
            print(printable(note), file=sys.stderr)


def _print(answer: "Answer", output_format: Format, for_people: Callable[[], None]) -> None:
    if output_format is Format.table:
        for_people()
    else:
        print_rows(answer.rows, answer.columns, output_format)
    print_notes(answer.notes)


def _print_tree(answer: "Answer", if_empty: str) -> None:
    def branches(parent: "Row", indent: str) -> Iterator[Line]:
        # A resource that both refers to its parent and is referred to by it has two lines, but one subtree.
        rows = children.pop(parent["id"], [])
        for place, row in enumerate(rows, 1):
            joint, below = ("└", "   ") if place == len(rows) else ("├", "│  ")
            yield f"{indent}{joint}─{_arrow(row)} {_named(row, parent)}", _why(row, parent)
            yield from branches(row, indent + below)

    assert answer.resource is not None
    children = {rows[0]["parent_id"]: rows for rows in _grouped(answer, lambda row: row["parent_id"])}
    _print_lines([(_named(answer.resource), ""), *(list(branches(answer.resource, "")) or [(if_empty, "")])])


def _print_lines(lines: Sequence[Line]) -> None:
    width = min(MAX_INDENT, max((len(printable(what)) for what, why in lines if why), default=0))
    for what, why in lines:
        print(f"{printable(what):<{width}}  {printable(why)}".rstrip())


def _print_table(rows: Sequence["Row"], if_empty: str) -> None:
    if rows:
        print_rows(rows, list(rows[0]), Format.table)
    else:
        print(if_empty)


def _grouped(rows: Iterable["Row"], key: Callable[["Row"], object]) -> list[list["Row"]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return list(groups.values())


def _cells(row: "Row") -> "Row":
    resource = full_name(row["identifier"], row["name"])
    return {"resource": resource, "account": row["account_id"], "region": row["region"]}


def _named(row: "Row", beside: "Row | None" = None) -> str:
    """With its account and region, where they are not those of the resource beside it."""
    place = [row[key] for key in ("account_id", "region") if row[key] and not (beside and beside[key] == row[key])]
    marks = [*place, *["no row"] * bool(row.get("missing"))]
    return f"{row['table']} {full_name(row['identifier'], row['name'])}" + f" [{' '.join(marks)}]" * bool(marks)


def _arrow(row: "Row") -> str:
    return "→" if row["direction"] == "outgoing" else "←"


def _field(row: "Row") -> str:
    return reason(row["table"], row["source_table"], row["source_column"])


def _why(row: "Row", before: "Row") -> str:
    holder = before if row.get("direction") == "outgoing" else row
    more = f" +{len(row['fields']) - 1}" if len(row["fields"]) > 1 else ""
    meaning = f" ({row['meaning']})" if row["meaning"] in ("mention", "record") else ""
    return _field(row | {"table": holder["table"]}) + more + meaning


def _references(rows: Iterable["Row"]) -> int:
    return sum(row["reference_count"] or 0 for row in rows)


def _count(rows: Iterable["Row"]) -> str:
    return f": {total:,}" if (total := _references(rows)) else ""


def _gap_target(row: "Row") -> str:
    target = row["arn_shape"] or " or ".join(row["target_tables"]) or row["table"] or row["source_column"]
    return " ".join(filter(None, [target, row["target_account_id"], row["target_region"]]))


def _gap_examples(rows: Sequence["Row"]) -> Iterator[str]:
    examples = [row for row in rows if row["cq_id"]]
    for row in examples[:EXAMPLES]:
        yield f"    {row['reference_count']:>6,} in {row['table']}.{row['source_column']}, as in row {row['cq_id']}"
    if len(examples) > EXAMPLES:
        yield f"    {_references(examples[EXAMPLES:]):>6,} in {len(examples) - EXAMPLES} other fields"
