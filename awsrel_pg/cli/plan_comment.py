"""A plan's answer as a pull request comment, in GitHub's Markdown."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from awsrel_pg.cli import names
from awsrel_pg.cli.output import grouped
from awsrel_pg.questions.effects import EFFECTS, in_a_sentence
from awsrel_pg.questions.link_words import link_words
from awsrel_pg.questions.naming import name_and_id, type_name
from awsrel_pg.questions.plan_words import UNCERTAIN, fate, verdict
from awsrel_pg.text import printable

if TYPE_CHECKING:
    from awsrel_pg.questions.plan import PlanImpact
    from awsrel_pg.questions.session import Row

MAX_CAUSES = 10  # in the table that is not folded
MAX_TEXT = 300  # characters of one name
MAX_SECTION = 12_000  # characters of one table. GitHub refuses a comment of more than 65,536.
HEADINGS = ("Effect", "Resource", "Account and region", "Why", "Change")


def print_comment(answer: "PlanImpact") -> None:
    heading = "no breakage found" if answer.passes else "this plan needs a look"
    blocks = [f"### awsrel-pg: {heading}", verdict(answer)]
    if answer.rows:
        causes = [
            [f"{_code(rows[0]['address'])} {fate(rows[0])}", in_a_sentence({r["id"]: r for r in rows[::-1]}.values())]
            for rows in grouped(answer, lambda row: (row["address"], row["deposed"]))
        ]
        blocks.append(_table(["Change", "Affected resources"], causes, MAX_CAUSES))
        tables = {row["id"]: row["table"] for row in (*answer.resources, *answer.rows)}
        affected = [_affected(answer, row, tables.get(row["parent_id"], "")) for row in answer]
        blocks.append(_folded(f"What is affected ({len(answer):,})", _table(HEADINGS, affected)))
    if answer.policies:
        policies = [_affected(answer, row, "")[1:] for row in answer.policies]
        blocks.append(_folded(f"Policies that name what goes ({len(policies):,})", _table(HEADINGS[1:], policies)))
    if answer.unchecked:
        entries = [[_code(one["address"] or "the whole plan"), _plain(one["message"])] for one in answer.unchecked]
        blocks.append(_folded(f"Not checked ({len(entries):,})", _table(["Change", "Why"], entries)))
    blocks.append("\n".join(f"- {_plain(note)}" for note in answer.notes))
    print("\n\n".join(blocks))


def _affected(answer: "PlanImpact", row: "Row", parent_table: str) -> list[str]:
    name, short_id = name_and_id(row["identifier"], row["name"])
    place = ", ".join(filter(None, [names.account(answer, row["account_id"]), row["region"]]))
    why = _code(link_words(row, parent_table))
    if row["depth"] > 1:
        why += f" to {_code(name_and_id(row['chain'][-2], None)[0])}"
    return [
        EFFECTS[row["effect"]] + ", for a time" * row["temporary"],
        f"{_plain(type_name(row['table']))} {_code(f'{name} ({short_id})' if short_id else name)}",
        _code(place) if place else "",
        why if row["certain"] else f"{why}; {UNCERTAIN}",
        _code(row["address"]),
    ]


def _table(headings: Sequence[str], rows: Sequence[Sequence[str]], max_rows: int | None = None) -> str:
    lines, size = [], 0
    for cells in [headings, ["---"] * len(headings), *rows[:max_rows]]:
        line = f"| {' | '.join(cells)} |"
        if (size := size + len(line)) > MAX_SECTION:
            break
        lines.append(line)
    if left_out := len(rows) + 2 - len(lines):
        lines.append(f"\n{left_out:,} more are not shown here.")
    return "\n".join(lines)


def _folded(summary: str, body: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"


def _code(text: str) -> str:
    """A code span for a table's cell. Nothing in one is markup, a link or a mention."""
    text = printable(text if len(text) <= MAX_TEXT else f"{text[:MAX_TEXT]}…").replace("|", "\\|")
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _plain(text: str) -> str:
    """A sentence of ours, which may quote names. Each word that could be more than text becomes a code span."""
    words = printable(text[: 4 * MAX_TEXT]).replace("`", "").split(" ")
    return " ".join(
        word if re.fullmatch(r"[\w(),;:'-]*\.?", word) and not _is_markup(word) else _code(word) for word in words
    )


def _is_markup(word: str) -> bool:
    return "_" in word or word.startswith(":")
