"""The diagrams of `reach` and `exposed`."""

from awsrel_pg.graph_files.diagram import Diagram
from awsrel_pg.questions.naming import short_name
from awsrel_pg.questions.network_words import clients, guards, setting, traffic, verdict_sentence
from awsrel_pg.questions.session import Answer, Row


def reach_diagram(answer: Answer) -> Diagram:
    """Each way is a chain of the settings that the traffic meets. What lies beyond a block has no colour."""
    (row,) = answer.rows
    source = {key: row[f"source_{key}"] for key in ("table", "cq_id", "identifier", "name")}
    title = f"From {_name(source)} to {_name(row)}"
    summary = verdict_sentence(row)
    diagram = Diagram.of(
        answer, title, arrows="An arrow leads to the next setting that the traffic meets.", summary=f"It is {summary}."
    )
    start, end = _add_party(diagram, source, "start"), _add_party(diagram, row, row["verdict"])
    for number, way in enumerate([row, *row["other_ways"]]):
        before, status = start, "reachable"
        for position, hop in enumerate(way["hops"]):
            is_reached = status != "blocked"
            shown = hop["verdict"] if is_reached or hop["verdict"] == "blocked" else None
            box = diagram.add_box(
                f"hop {number} {position}",
                hop.get("name") or hop["step"],
                caption=hop["step"],
                status=shown,
                details={"Setting": setting(hop), "What it does": hop["detail"], "Id": hop.get("id")},
            )
            diagram.add_link(before, box, hop["detail"], status=shown if is_reached else None)
            before, status = box, status if not is_reached or hop["verdict"] == "reachable" else hop["verdict"]
        diagram.add_link(before, end, row["traffic"], status=None if status == "blocked" else status)
    return diagram


def _name(party: Row) -> str:
    if party["table"]:
        return short_name(party["identifier"], party["name"])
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
        summary=f"{len(certain):,} reachable, and {len(possible):,} that might be.",
    )
    diagram.notes = [*diagram.notes, *(row["unknowns"][0] for row in answer if not row["identifier"])]
    for row in rows:
        status = "exposed" if row["verdict"] == "reachable" else "unknown"
        before = diagram.add_box(f"internet {clients(row)}", clients(row), caption="the internet", status="start")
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
