"""Drawing the graph, or a part of it, as a map."""

from pathlib import Path

from awsrel_pg.graph_files.diagram import Diagram
from awsrel_pg.graph_files.files import Written, require_writable
from awsrel_pg.graph_files.vpcs import vpcs_of
from awsrel_pg.questions.naming import full_name, reason
from awsrel_pg.questions.session import filters, session

MAX_RESOURCES = 20_000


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
        scope = filters(account, region, table, sync_group)
        elements = opened.ask("awsrel_graph", resource=resource, max_depth=depth, max_rows=limit, **scope)
        nodes = [row for row in elements if row["element"] == "node"]
        vpcs = vpcs_of(opened.connection, nodes, sync_group)
    focus = next((node for node in nodes if node["depth"] == 0), None)
    title = full_name(focus["identifier"], focus["name"]) if focus else " ".join(filter(None, [account, region]))
    diagram = Diagram(
        title or "All resources",
        arrows="An arrow starts at the resource that holds the reference.",
        notes=opened.notes,
        is_answer=False,
    )
    for node in nodes:
        box = diagram.boxes[diagram.add_resource(node)]
        if vpc := vpcs.get(node["id"]):
            box["vpc"] = full_name(vpc["identifier"], vpc["name"]).removeprefix("vpc/")
    for row in elements:
        if row["element"] == "link":
            why = reason(row["table"], row["source_table"], row["source_column"])
            diagram.add_link(row["id"], row["target_id"], why, meaning=row["meaning"])
    return diagram.write(Path(output), focus=focus["id"] if focus else None)
