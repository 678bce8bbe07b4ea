"""The diagrams of `reach` and `exposed`."""

from itertools import groupby

from awsrel_pg.aws.arn import Arn
from awsrel_pg.graph_files.diagram import Diagram, label_of
from awsrel_pg.questions.network_words import clients, guards, traffic, verdict_sentence
from awsrel_pg.questions.session import Answer, Row

HIGH_RISKS = ("critical", "high")
HOP_STATUSES = {"reachable": "allows", "blocked": "blocks", "unknown": "unknown"}


def reach_diagram(answer: Answer) -> Diagram:
    """Each way is a chain of the settings that the traffic meets. Beyond a block, no setting is shown as allowing."""
    (row,) = answer.rows
    source = {key: row[f"source_{key}"] for key in ("table", "cq_id", "identifier", "name")}
    if arn := Arn.parse(source["identifier"]):
        source |= {"account_id": arn.account, "region": arn.region}
    title = f"From {_name(source)} to {_name(row)}"
    summary = verdict_sentence(row)
    diagram = Diagram.of(
        answer, title, arrows="An arrow leads to the next setting that the traffic meets.", summary=f"It is {summary}."
    )
    start, end = _add_party(diagram, source, "source"), _add_party(diagram, row, row["verdict"])
    for number, way in enumerate([row, *row["other_ways"]]):
        hops, arrival = _merged(way["hops"]), ""
        if hops and (hops[-1].get("id"), hops[-1]["verdict"]) == (row["identifier"], "reachable"):
            arrival = hops.pop()["detail"]  # The last hop is the target itself, which has a box already.
        before = start
        line_status: str | None = "allows"
        for position, hop in enumerate(hops):
            status = HOP_STATUSES[hop["verdict"]]
            box = diagram.add_box(
                f"hop {number} {position}",
                hop.get("name") or hop["step"],
                caption=hop["step"] if hop.get("name") else None,
                status=None if status == "allows" and line_status is None else status,
                details={"What it does": hop["detail"], "Id": hop.get("id")},
            )
            diagram.add_link(before, box, hop["detail"], status=line_status)
            before = box
            if line_status and status != "allows":
                line_status = None if status == "blocks" else status
        diagram.add_link(before, end, arrival, status=line_status)
    return diagram


def _merged(hops: list[Row]) -> list[Row]:
    """Makes one hop of those in a row that are of one setting and have one verdict."""
    runs = [list(run) for _, run in groupby(hops, lambda hop: (hop["step"], hop.get("id"), hop["verdict"]))]
    return [run[0] | {"detail": "; ".join(hop["detail"] for hop in run)} for run in runs]


def _name(party: Row) -> str:
    if party["table"]:
        return label_of(party)
    return "the internet" if party["identifier"] == "internet" else str(party["identifier"])


def _add_party(diagram: Diagram, party: Row, status: str) -> str:
    if party["table"]:
        return diagram.add_resource(party, status=status)
    return diagram.add_box(party["identifier"], _name(party), status=status)


def exposed_diagram(answer: Answer, *, new: bool = False) -> Diagram:
    rows = [row for row in answer if row["identifier"]]
    certain = {(row["table"], row["cq_id"]) for row in rows if row["verdict"] == "reachable"}
    possible = {(row["table"], row["cq_id"]) for row in rows} - certain
    diagram = Diagram.of(
        answer,
        "What the last sync opened to the internet" if new else "What the internet can reach",
        arrows="An arrow follows traffic from the internet, through any front door, to a resource.",
        summary=f"Resources that it can reach: {len(certain):,}."
        + f" It might reach {len(possible):,} more." * bool(possible),
    )
    diagram.notes = [*diagram.notes, *(row["unknowns"][0] for row in answer if not row["identifier"])]
    for row in rows:
        status = "exposed" if row["verdict"] == "reachable" else "unknown"
        if status == "exposed" and row["risk"] in HIGH_RISKS:
            status = "high_risk"
        before = diagram.add_box(f"internet {clients(row)}", "The internet", caption=clients(row), status="source")
        for position, front in enumerate(row["front_doors"]):
            box = diagram.add_resource(front)
            diagram.add_link(before, box, "forwards" if position else row["entry_ports"], status=status)
            before = box
        details = {
            "Ports": f"{traffic([row])} from {clients(row)}",
            "Risk": row["risk"],
            "Entry point": ", ".join(row["dns_names"] + row["addresses"]),
            "Guarded by": guards(row),
            "Not known": "; ".join(row["unknowns"]),
        }
        diagram.add_link(
            before, diagram.add_resource(row, status=status, details=details), traffic([row]), status=status
        )
    return diagram
