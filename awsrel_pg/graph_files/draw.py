"""Filling the page with a graph."""

import base64
import hashlib
import json
from importlib.resources import files
from pathlib import Path
from string import Template

from awsrel_pg.graph_files.export import Written
from awsrel_pg.graph_files.files import created, require_writable
from awsrel_pg.graph_files.vpcs import vpcs_of
from awsrel_pg.questions.ask import naming
from awsrel_pg.questions.naming import full_name, reason, short_name
from awsrel_pg.questions.session import Row, session

MAX_RESOURCES = 20_000
SCRIPTS = (
    "vendor/cytoscape/cytoscape.min.js",
    "vendor/cytoscape-dagre/cytoscape-dagre.min.js",
    "page/groups.js",
    "page/layout.js",
    "page/canvas.js",
    "page/panel.js",
)
LICENCES = ("vendor/cytoscape-dagre/LICENSE", "vendor/cytoscape-dagre/LICENSE.dagre")  # Cytoscape's is in its script


def draw(
    output: str | Path,
    dsn: str = "",
    *,
    schema: str | None = None,
    resource: str | None = None,
    depth: int | None = None,
    account: str | None = None,
    region: str | None = None,
    table: str | None = None,
    sync_group: str | None = None,
    limit: int = MAX_RESOURCES,
) -> Written:
    """Draws a resource's neighbourhood, an account, a region or everything."""
    require_writable(Path(output))
    with session(dsn, schema) as opened:
        scope = naming(account, region, table, sync_group)
        elements = opened.ask("awsrel_graph", resource=resource, max_depth=depth, max_rows=limit, **scope)
        nodes = [row for row in elements if row["element"] == "node"]
        vpcs = vpcs_of(opened.connection, nodes, sync_group)
    places = {node["id"]: place for place, node in enumerate(nodes)}
    links = [_link(row, places) for row in elements if row["element"] == "link"]
    focus = next((node for node in nodes if node["depth"] == 0), None)
    title = full_name(focus["identifier"], focus["name"]) if focus else " ".join(filter(None, [account, region]))
    graph: dict[str, object] = {
        "title": title or "All resources",
        "notes": opened.notes,
        "focus": focus and places[focus["id"]],
        "nodes": [_node(node, vpcs.get(node["id"])) for node in nodes],
        "links": links,
    }
    with created(Path(output)) as file:
        file.write(_page(graph))
    return Written(len(nodes), len(links), opened.notes)


def _node(row: Row, vpc: Row | None) -> dict[str, object]:
    return {
        "label": short_name(row["identifier"], row["name"]),
        "table": row["table"],
        "identifier": row["identifier"],
        "account": row["account_id"],
        "region": row["region"],
        "vpc": vpc and full_name(vpc["identifier"], vpc["name"]).removeprefix("vpc/"),
        "missing": row["missing"],
    }


def _link(row: Row, places: dict[str, int]) -> tuple[int, int, str, str]:
    why = reason(row["table"], row["source_table"], row["source_column"])
    return places[row["id"]], places[row["target_id"]], why, row["meaning"]


def _page(graph: dict[str, object]) -> str:
    def read(name: str) -> str:
        return (files("awsrel_pg.graph_files") / name).read_text(encoding="utf-8")

    script = "\n;".join([*(f"/* {read(name)} */" for name in LICENCES), *map(read, SCRIPTS)])
    return Template(read("page/page.html")).substitute(
        style=read("page/page.css"),
        # Without a <, no name can end the element that holds the data.
        graph=json.dumps(graph, separators=(",", ":")).replace("<", "\\u003c"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
