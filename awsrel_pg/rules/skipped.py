"""Which tables `--skip-columns` may have hidden a use in."""

from collections.abc import Collection, Iterable

from awsrel_pg.resolve.estate import Layout
from awsrel_pg.rules.roles import globs_for, load_facts


def narrowed_tables(layouts: Iterable[Layout], patterns: Collection[str]) -> list[str]:
    return sorted(layout.name for layout in layouts if any(_narrows(pattern, layout) for pattern in patterns))


def _narrows(pattern: str, layout: Layout) -> bool:
    """Skipping a tag or a description hides only mentions. `*description` also skips a table's `sse_description`."""
    mentions = globs_for(layout.name, load_facts().meanings.mention)

    def is_prose(key: str) -> bool:
        return key in mentions or f"*.{key}" in mentions or f"*.{key}.*" in mentions

    last = pattern.removesuffix(".*").rpartition(".")[2]
    if "*" not in last and is_prose(last):
        return False
    columns = [column for column in layout.text_columns if not column.startswith("_cq_") and not is_prose(column)]
    return any(may_reach(pattern, start) for column in columns for start in (column, f"{layout.name}.{column}"))


def may_reach(pattern: str, column: str) -> bool:
    """Whether the glob matches the column, or could match some JSON path below it."""
    head, star, _ = pattern.partition("*")
    return head.startswith((f"{column}.", f"{column}[")) or (column.startswith(head) if star else head == column)
