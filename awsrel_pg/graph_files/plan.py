"""The diagram of plan."""

from awsrel_pg.graph_files.diagram import Diagram
from awsrel_pg.graph_files.walks import add_walk
from awsrel_pg.questions.plan import PlanImpact
from awsrel_pg.questions.plan_words import fate, verdict


def plan_diagram(answer: PlanImpact) -> Diagram:
    diagram = Diagram.of(
        answer,
        "What this Terraform plan affects",
        arrows="An arrow leads to a resource that depends on the one before it.",
        summary=verdict(answer),
    )
    for resource in answer.resources:
        status = "replaced" if resource["action"] == "replace" else "deleted"
        diagram.add_resource(resource, status=status, details={"Terraform": f"{resource['address']} {fate(resource)}"})
    add_walk(diagram, [], [*answer.rows, *answer.policies])
    for entry in answer.unchecked:
        if entry["fails_check"]:
            label = entry["address"] or "The whole plan"
            details = {"Why": entry["message"]}
            diagram.add_box(f"unchecked {label}", label, caption="not checked", status="unknown", details=details)
    return diagram
