"""Drawing the graph, or a part of it, as a map."""

from collections.abc import Iterable
from pathlib import Path

from awsrel_pg.aws.arn import Arn
from awsrel_pg.graph_files.diagram import Diagram, label_of
from awsrel_pg.graph_files.files import Written, require_writable
from awsrel_pg.graph_files.surroundings import further_links, vpcs_of
from awsrel_pg.graph_files.walks import link_reason
from awsrel_pg.questions.naming import local_part, type_name
from awsrel_pg.questions.session import Answer, Row, filters, session
from awsrel_pg.questions.tags import tag_list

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
    tags: str | Iterable[str] | None = None,
    sync_group: str | None = None,
    limit: int = MAX_RESOURCES,
) -> Written:
    """Draws a resource's neighbourhood, the resources of an account, region or tag, or everything."""
    require_writable(Path(output))
    wanted_tags = tag_list(tags)
    is_partial = any([resource, account, region, wanted_tags])
    with session(dsn, schema) as opened:
        scope = filters(account, region, table, sync_group) | {"tags": wanted_tags}
        elements = opened.ask(
            "awsrel_graph", resource=resource, max_depth=depth, max_rows=limit, with_implied=True, **scope
        )
        nodes = [row for row in elements if row["element"] == "node"]
        vpcs = vpcs_of(opened.connection, nodes, sync_group)
        at_edge = [node for node in nodes if is_partial and _may_link_further(node, depth or 1)]
        further = further_links(opened.connection, at_edge, nodes, sync_group)

    focus = next((node for node in nodes if node["depth"] == 0), None)
    title = (
        f"{type_name(focus['table'])} {label_of(focus)}"
        if focus
        else _scope_title(elements, account, region, wanted_tags)
    )
    arrows = "An arrow starts at the resource that holds the reference."
    diagram = Diagram.of(elements, title, arrows=arrows, is_answer=False)
    diagram.is_partial = is_partial
    for node in nodes:
        box = diagram.boxes[diagram.add_resource(node)]
        box["outOfScope"] = not node["in_scope"] and not node["missing"]
        if vpc := vpcs.get(node["id"]):
            box["vpc"] = {"id": local_part(vpc["identifier"]).removeprefix("vpc/"), "label": label_of(vpc)}
    for row in elements:
        if row["element"] == "link":
            _add_link(diagram, row["id"], row["target_id"], row)
    for row in further:
        _add_further(diagram, row)
    return diagram.write(Path(output), focus=focus["id"] if focus else None, only_its_links=depth in (None, 1))


def _may_link_further(node: Row, depth: int) -> bool:
    """Whether awsrel_graph may have left out some of the node's links."""
    arn = Arn.parse(node["identifier"])
    is_aws_managed = arn is not None and arn.account == "aws"  # Its users in other accounts are left out.
    return node["truncated"] or node["depth"] == depth or not node["in_scope"] or is_aws_managed


def _scope_title(answer: Answer, account: str | None, region: str | None, tags: list[str] | None) -> str:
    if account in answer.account_names:
        account = f"{answer.account_names[account]} ({account})"
    places = [place for place in (account and f"account {account}", region) if place]
    title = "Resources" if tags or places else "All resources"
    if tags:
        title += f" tagged {' and '.join(tags)}"
    return f"{title} in {', '.join(places)}" if places else title


def _add_link(diagram: Diagram, holder: str, target: str, row: Row) -> None:
    why = link_reason(row | {"direction": "incoming", "table": diagram.boxes[holder]["table"]}, "")
    diagram.add_link(holder, target, why, meaning=row["meaning"])


def _add_further(diagram: Diagram, row: Row) -> None:
    """Adds a link between two resources at the map's edge, or a count of the links that leave the map."""
    is_outgoing = row["direction"] == "outgoing"
    if row["other_id"]:
        holder, target = (row["id"], row["other_id"]) if is_outgoing else (row["other_id"], row["id"])
        _add_link(diagram, holder, target, row)
    else:
        outside = diagram.boxes[row["id"]].setdefault("outside", {})
        outside["targets" if is_outgoing else "referrers"] = row["outside"]
        if row["cut"]:
            outside["uncounted"] = True
