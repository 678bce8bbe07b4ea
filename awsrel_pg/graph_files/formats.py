"""Writing nodes, and then links, one at a time. Whatever a name holds, each format reads it as text."""

import csv
import hashlib
import json
import re
from collections.abc import Callable, Iterable
from typing import TextIO
from xml.sax.saxutils import escape, quoteattr

from awsrel_pg.questions.naming import reason, short_name
from awsrel_pg.questions.session import Row
from awsrel_pg.text import printable, spreadsheet_safe

NODE_FIELDS = ("table", "cq_id", "identifier", "name", "account_id", "region")
LINK_FIELDS = ("source_table", "source_column", "meaning")
TARGET_FIELDS = ("target_table", "target_cq_id", "target_identifier", "target_name")

Elements = Iterable[Row]
Writer = Callable[[Elements, list[str], TextIO], None]  # the elements, the notes about them, and the file


def write_csv(elements: Elements, _notes: list[str], file: TextIO) -> None:
    """One line for each link."""
    columns = (*NODE_FIELDS, *LINK_FIELDS, *TARGET_FIELDS, "truncated")
    write_line = _csv_lines(file, columns)
    for row in elements:
        if row["element"] == "link":
            write_line(row[column] for column in columns)


def write_jsonl(elements: Elements, _notes: list[str], file: TextIO) -> None:
    kept = {
        "node": ("element", "id", *NODE_FIELDS, "missing", "truncated"),
        "link": ("element", "id", *NODE_FIELDS, *LINK_FIELDS, "target_id", *TARGET_FIELDS, "truncated"),
    }
    for row in elements:
        file.write(json.dumps({column: row[column] for column in kept[row["element"]]}) + "\n")


def write_graphml(elements: Elements, notes: list[str], file: TextIO) -> None:
    def data(row: Row, columns: Iterable[str]) -> str:
        return "".join(f'<data key="{name}">{escape(printable(row[name]))}</data>' for name in columns if row[name])

    keys = [
        *(("node", name, "string") for name in ("label", *NODE_FIELDS)),
        ("node", "missing", "boolean"),
        *(("edge", name, "string") for name in LINK_FIELDS),
        ("graph", "notes", "string"),
    ]
    file.write('<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
    for holder, name, kind in keys:
        file.write(f'<key id="{name}" for="{holder}" attr.name="{name}" attr.type="{kind}"/>\n')
    file.write(f'<graph edgedefault="directed">{data({"notes": " ".join(notes)}, ["notes"])}\n')
    for row in elements:
        own = quoteattr(printable(row["id"]))
        if row["element"] == "node":
            row |= {"label": _label(row), "missing": str(row["missing"]).lower()}
            file.write(f"<node id={own}>{data(row, ('label', *NODE_FIELDS, 'missing'))}</node>\n")
        else:
            target = quoteattr(printable(row["target_id"]))
            file.write(f"<edge source={own} target={target}>{data(row, LINK_FIELDS)}</edge>\n")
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
    def text(*lines: str) -> str:
        # Labels are read as HTML and Markdown, so all punctuation that either knows becomes an entity.
        escaped = (re.sub(r"[^\w ./,-]|\b_|_\b", lambda mark: f"#{ord(mark[0])};", printable(line)) for line in lines)
        return '"' + "<br>".join(escaped) + '"'

    file.write("flowchart LR\n")
    if notes:
        file.write(f"  notes[{text(*notes)}]\n")
    for row in elements:
        if row["element"] == "node":
            file.write(f"  {_plain_id(row['id'])}[{text(_label(row), row['table'])}]\n")
        else:
            arrow = "-.->" if row["meaning"] == "mention" else "-->"
            file.write(f"  {_plain_id(row['id'])} {arrow}|{text(_why(row))}| {_plain_id(row['target_id'])}\n")


def write_neo4j(elements: Elements, nodes: TextIO, relationships: TextIO) -> None:
    """The two files that `neo4j-admin database import` takes."""
    write_node = _csv_lines(nodes, ("id:ID", *NODE_FIELDS, "missing:boolean", ":LABEL"))
    write_link = _csv_lines(relationships, (":START_ID", ":END_ID", ":TYPE", "source_table", "source_column"))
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


def _csv_lines(file: TextIO, header: Iterable[str]) -> Callable[[Iterable[str | bool | None]], object]:
    def cell(value: str | bool | None) -> str:
        return str(value).lower() if isinstance(value, bool) else spreadsheet_safe(printable(value or ""))

    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(header)
    return lambda values: writer.writerow(map(cell, values))


def _plain_id(key: str) -> str:
    return "n" + hashlib.sha256(key.encode()).hexdigest()[:16]


def _label(row: Row) -> str:
    return short_name(row["identifier"], row["name"])


def _why(row: Row) -> str:
    return reason(row["table"], row["source_table"], row["source_column"])
