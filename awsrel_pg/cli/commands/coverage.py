"""The `coverage` command."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import awsrel_pg
from awsrel_pg.cli.answers import OutputOptions
from awsrel_pg.cli.findings import FindingsOptions
from awsrel_pg.cli.help import Group
from awsrel_pg.cli.options import DatabaseOptions
from awsrel_pg.cli.output import grouped
from awsrel_pg.cli.question_options import GroupOption
from awsrel_pg.cli.terminal import Span, say

if TYPE_CHECKING:
    from awsrel_pg.questions.session import Answer, Row

GROUP = Group.REVIEW
EXAMPLES = 3
CAUSES = {
    "rows_in_doubt": "The sync looks partial",
    "sync_partial": "The target may only be missing from that sync",
    "table_not_synced": "The table is not synced",
    "account_or_region_not_synced": "The table has no rows from that account or region",
    "target_gone": "The target is gone",
    "gone_or_foreign": "The target is gone, or another account's",
    "ambiguous": "The reference fits several resources",
    "unknown_arn_shape": "The ARN's shape is unknown",
    "too_large": "The cell is too large or too deeply nested to scan",
    "rows_without_id": "The rows have no _cq_id",
    "row_not_understood": "The row is not shaped as AWS documents it",
    "malformed_policy": "The policy is malformed",
    "table_unreadable": "The table is unreadable",
    "table_is_a_copy": "The table only copies others, so it is passed over",
    "table_skipped": "Skipped by --skip-tables",
    "columns_skipped": "Skipped by --skip-columns",
    "type_skipped": "Skipped by --types",
}


def coverage(
    sync_group: GroupOption = None,
    *,
    findings: FindingsOptions,
    output: OutputOptions,
    database: DatabaseOptions,
) -> None:
    """Show what the last run could not link, why, and which tables to sync.

    Example: awsrel-pg coverage --format csv
    """
    target = "target_tables", "target_account_id", "target_region", "arn_shape"
    keyed = findings.keyed_by("cause", *target, "table", "source_column", "detail")
    output.give(awsrel_pg.coverage(sync_group=sync_group, **database), print_coverage, keyed)


def print_coverage(answer: "Answer") -> None:
    for cause, heading in CAUSES.items():
        if rows := [row for row in answer if row["cause"] == cause]:
            say(Span(heading + _count(rows), "bold"))
            for same in sorted(grouped(rows, _gap_target), key=_references, reverse=True):
                say(_gap_target(same[0]), _count(same), indent="  ")
                _print_examples(same)
            say()
    if tables := sorted({table for row in answer for table in row["tables_to_add"]}):
        say("To link more, add these to the source's tables in your CloudQuery config:")
        say("tables:")
        for table in tables:
            say(table, indent="  - ")
    if not answer.rows:
        say("Every reference that the last run found was linked.")


def _references(rows: Iterable["Row"]) -> int:
    return sum(row["reference_count"] or 0 for row in rows)


def _count(rows: Iterable["Row"]) -> str:
    return f": {total:,}" if (total := _references(rows)) else ""


def _gap_target(row: "Row") -> str:
    if row["detail"]:
        subject = None if row["cause"] == "rows_in_doubt" else row["identifier"] or row["table"]
        return " ".join(filter(None, [subject, row["detail"]]))
    target = row["arn_shape"] or " or ".join(row["target_tables"]) or row["table"] or row["source_column"]
    return " ".join(filter(None, [target, row["target_account_id"], row["target_region"]]))


def _print_examples(rows: Sequence["Row"]) -> None:
    if rows[0]["target_tables"] == ["aws_account_information"]:
        say("Every row refers to its own account. No dependence is missed without this table.", indent="    ")
        return
    examples = [row for row in rows if row["cq_id"] and row["source_column"]]
    lines = [
        (row["reference_count"], f"in {row['table']}.{row['source_column']}, as in row {row['cq_id']}")
        for row in examples[:EXAMPLES]
    ]
    if others := examples[EXAMPLES:]:
        lines.append((_references(others), f"in {len(others)} other field{'s' * (len(others) > 1)}"))
    for count, where in lines:
        say(where, indent=f"{count:>10,} ", hanging=" " * 11)
