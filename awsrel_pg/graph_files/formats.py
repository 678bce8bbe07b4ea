"""The export formats. Each gets the nodes and then the links, and escapes names so that they are read as text."""

import csv
import hashlib
import json
import re
from collections.abc import Callable, Iterable
from typing import TextIO
from xml.sax.saxutils import escape

from awsrel_pg.errors import Refused
from awsrel_pg.questions.naming import reason, short_name, type_name
from awsrel_pg.questions.session import Row
from awsrel_pg.text import printable, spreadsheet_safe

NODE_FIELDS = ("table", "cq_id", "identifier", "name", "account_id", "region")
LINK_FIELDS = ("source_table", "source_column", "meaning")
TARGET_FIELDS = ("target_table", "target_cq_id", "target_identifier", "target_name")

# Mermaid shows an error in place of a diagram that is past either limit. A diagram cannot raise them itself.
MERMAID_MAX_CHARACTERS = 50_000
MERMAID_MAX_ARROWS = 500
# What Mermaid would not read as text in a quoted label.
MERMAID_MARKUP = re.compile(
    r"""
      [^\w ./,()-]             # punctuation that Mermaid, HTML or Markdown knows
    | \b_ | _\b                # emphasis
    | (?<=www)\.               # a web address
    | ^[ -]                    # a list, a rule or indented code
    | (?<=\d)[.)](?=\ |$)      # a numbered list
    | (?<=direction)\          # the statement `direction TB`, which Mermaid finds even inside quotes
    """,
    re.VERBOSE | re.IGNORECASE,
)

Elements = Iterable[Row]
Writer = Callable[[Elements, list[str], TextIO], None]  # the elements, the notes about them, and the file


def write_csv(elements: Elements, _notes: list[str], file: TextIO) -> None:
    """One line for each link."""
    columns = (*NODE_FIELDS, *LINK_FIELDS, *TARGET_FIELDS, "truncated")
    write_line = _csv_lines(file, columns, lambda text: spreadsheet_safe(printable(text)))
    for row in elements:
        if row["element"] == "link":
            write_line(row[column] for column in columns)


def write_jsonl(elements: Elements, _notes: list[str], file: TextIO) -> None:
    kept = {
        "node": ("element", "id", *NODE_FIELDS, "missing", "in_scope", "truncated"),
        "link": ("element", "id", *NODE_FIELDS, *LINK_FIELDS, "target_id", *TARGET_FIELDS, "truncated"),
    }
    for row in elements:
        file.write(json.dumps({column: row[column] for column in kept[row["element"]]}) + "\n")


def write_graphml(elements: Elements, notes: list[str], file: TextIO) -> None:
    def data(row: Row, columns: Iterable[str]) -> str:
        return "".join(f'<data key="{name}">{escape(printable(row[name]))}</data>' for name in columns if row[name])

    keys = [
        *(("node", name, "string") for name in ("label", "resource_id", *NODE_FIELDS)),
        ("node", "missing", "boolean"),
        *(("edge", name, "string") for name in LINK_FIELDS),
        ("graph", "notes", "string"),
    ]
    file.write('<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
    for holder, name, kind in keys:
        file.write(f'<key id="{name}" for="{holder}" attr.name="{name}" attr.type="{kind}"/>\n')
    file.write(f'<graph edgedefault="directed">{data({"notes": " ".join(notes)}, ["notes"])}\n')
    for row in elements:
        own = _name_token(row["id"])
        if row["element"] == "node":
            row |= {"label": _label(row), "resource_id": row["id"], "missing": str(row["missing"]).lower()}
            file.write(f'<node id="{own}">{data(row, ("label", "resource_id", *NODE_FIELDS, "missing"))}</node>\n')
        else:
            target = _name_token(row["target_id"])
            file.write(f'<edge source="{own}" target="{target}">{data(row, LINK_FIELDS)}</edge>\n')
    file.write("</graph>\n</graphml>\n")


def write_dot(elements: Elements, notes: list[str], file: TextIO) -> None:
    def text(*lines: str) -> str:
        # Graphviz reads entities and backslashes inside quotes too.
        escaped = (re.sub(r'["\\]', r"\\\g<0>", printable(line).replace("&", "&amp;")) for line in lines)
        return '"' + r"\n".join(escaped) + '"'

    file.write(f"digraph aws {{\n  graph [rankdir=LR, label={text(*notes)}];\n  node [shape=box];\n")
    for row in elements:
        if row["element"] == "node":
            style = ", style=dashed" if row["missing"] else ""
            attributes = f"label={text(_label(row), row['table'])}, tooltip={text(row['identifier'])}{style}"
            file.write(f"  {_plain_id(row['id'])} [{attributes}];\n")
        else:
            attributes = f"label={text(_why(row))}{', style=dotted' if row['meaning'] == 'mention' else ''}"
            file.write(f"  {_plain_id(row['id'])} -> {_plain_id(row['target_id'])} [{attributes}];\n")
    file.write("}\n")


def write_mermaid(elements: Elements, notes: list[str], file: TextIO) -> None:
    """A flowchart for people to paste: short ids, and one arrow for each pair of resources with its plainest field."""

    def text(*lines: str) -> str:
        escaped = (MERMAID_MARKUP.sub(lambda mark: f"#{ord(mark[0])};", printable(line)) for line in lines)
        return '"' + "<br>".join(escaped) + '"'

    def require_within(limit: int, count: int, what: str) -> None:
        if count > limit:
            raise Refused(
                f"That is more than the {limit:,} {what} that Mermaid draws. "
                "Name a resource, lower --depth or --limit, or use --format dot or `awsrel-pg draw`."
            )

    lines = ["flowchart LR"]
    ids: dict[str, str] = {}
    reasons: dict[tuple[str, str], list[Row]] = {}
    for row in elements:
        if row["element"] == "node":
            ids[row["id"]] = f"n{len(ids) + 1}"
            caption = type_name(row["table"]) + (", no row" if row["missing"] else "")
            lines.append(f"  {ids[row['id']]}[{text(_label(row), caption)}]")
            require_within(MERMAID_MAX_CHARACTERS, len(lines) * len('n1["<br>"]'), "characters")
        else:
            reasons.setdefault((ids[row["id"]], ids[row["target_id"]]), []).append(row)
            require_within(MERMAID_MAX_ARROWS, len(reasons), "arrows")
    for (source, target), links in reasons.items():
        best = min(links, key=lambda link: (link["meaning"] == "mention", len(_why(link))))
        arrow = "-.->" if best["meaning"] == "mention" else "-->"
        lines.append(f"  {source} {arrow}|{text(_why(best).replace('[]', ''))}| {target}")
    if notes:
        lines.append(f"  notes[{text(*notes)}]")
    chart = "\n".join(lines) + "\n"
    require_within(MERMAID_MAX_CHARACTERS, len(chart.encode("utf-16-le")) // 2, "characters")  # as JavaScript counts
    file.write(chart)


def write_neo4j(elements: Elements, nodes: TextIO, relationships: TextIO) -> None:
    """The two files that `neo4j-admin database import` takes."""
    write_node = _csv_lines(nodes, ("id:ID", *NODE_FIELDS, "missing:boolean", ":LABEL"), printable)
    write_link = _csv_lines(
        relationships, (":START_ID", ":END_ID", ":TYPE", "source_table", "source_column"), printable
    )
    for row in elements:
        if row["element"] == "node":
            label = re.sub(r"\W", "_", row["table"])
            write_node([row["id"], *(row[name] for name in NODE_FIELDS), row["missing"], f"Resource;{label}"])
        else:
            write_link([row["id"], row["target_id"], row["meaning"].upper(), row["source_table"], row["source_column"]])


WRITERS: dict[str, Writer] = {
    "csv": write_csv,
    "jsonl": write_jsonl,
    "graphml": write_graphml,
    "dot": write_dot,
    "mermaid": write_mermaid,
}


def _csv_lines(
    file: TextIO, header: Iterable[str], escaped: Callable[[str], str]
) -> Callable[[Iterable[str | bool | None]], object]:
    """Writes the header, and returns the function that writes a line."""

    def cell(value: str | bool | None) -> str:
        return str(value).lower() if isinstance(value, bool) else escaped(value or "")

    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(header)
    return lambda values: writer.writerow(map(cell, values))


def _name_token(key: str) -> str:
    """GraphML's ids are XML name tokens. Any other character is spelled as in SQL/XML, so / becomes _x002F_."""
    return re.sub(r"[^A-Za-z0-9._:-]|_(?=x)", lambda other: f"_x{ord(other[0]):04X}_", key)


def _plain_id(key: str) -> str:
    return "n" + hashlib.sha256(key.encode()).hexdigest()[:16]


def _label(row: Row) -> str:
    return short_name(row["identifier"], row["name"])


def _why(row: Row) -> str:
    return reason(row["table"], row["source_table"], row["source_column"])
