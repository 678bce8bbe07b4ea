"""A diagram: boxes and the links between them, written as one HTML page that needs no network."""

import base64
import hashlib
import html
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any, NamedTuple, Self

from awsrel_pg.graph_files.files import Written, replacing
from awsrel_pg.questions.naming import name_and_id, short_name, type_name
from awsrel_pg.questions.session import Answer

MAX_LABEL = 12  # A longer one often ends in a random id, as those of secrets and load balancers do.
LICENCES = ("vendor/README.md", "vendor/elkjs/LICENSE.md", "vendor/d3/LICENSE")
LIBRARIES = ("vendor/elkjs/elk.bundled.js", "vendor/d3/d3.min.js")
# The page's own scripts share one scope, and run in this order.
SCRIPTS = (
    "graph", "groups", "lines", "layout", "picture", "camera", "view",
    "elements", "details", "legend", "search", "image", "main",
)  # fmt: skip


class Status(NamedTuple):
    words: str
    colour: str


# The effects and verdicts that colour an answer, in the legend's order. A box that is given two keeps the earlier.
STATUSES = {
    "start": Status("asked about", "#1f2937"),
    "source": Status("source", "#1f2937"),
    "deleted": Status("deleted", "#1f2937"),
    "replaced": Status("replaced", "#4338ca"),
    "breaks": Status("breaks", "#c81e1e"),
    "stops_receiving": Status("stops receiving", "#d9590c"),
    "cannot_launch": Status("cannot launch", "#7e22ce"),
    "degraded": Status("degraded", "#0e7490"),
    "named_in_policy": Status("named in a policy", "#a16207"),
    "none": Status("no effect", "#64748b"),
    "high_risk": Status("high risk", "#c81e1e"),
    "exposed": Status("exposed", "#d9590c"),
    "blocks": Status("blocks", "#c81e1e"),
    "blocked": Status("blocked", "#c81e1e"),
    "unknown": Status("unknown", "#a16207"),
    "allows": Status("allows", "#15803d"),
    "reachable": Status("reachable", "#15803d"),
}


class Link(NamedTuple):
    source: str
    target: str
    reason: str
    meaning: str | None
    status: str | None
    against_flow: bool  # The arrow points to the left.


@dataclass
class Diagram:
    """Add the boxes and links, then call `write`."""

    title: str
    arrows: str  # Says what an arrow means, for the legend.
    summary: str = ""  # The answer in a sentence, shown under the title.
    notes: Sequence[str] = ()
    synced_at: datetime | None = None
    account_names: Mapping[str, str] = field(default_factory=dict)
    is_answer: bool = True  # An answer flows from left to right. A map is grouped by account, region and VPC.
    is_partial: bool = False  # The map holds only a part of the graph.
    status_prefix: str = ""  # Goes before each effect, where that is not an effect on the box itself.
    boxes: dict[str, dict[str, Any]] = field(default_factory=dict)
    links: dict[Link, None] = field(default_factory=dict)  # A set that keeps its order.

    @classmethod
    def of(cls, answer: Answer, title: str, *, arrows: str, summary: str = "", is_answer: bool = True) -> Self:
        """An empty diagram with the answer's notes, sync time and account names."""
        return cls(title, arrows, summary, answer.notes, answer.synced_at, answer.account_names, is_answer)

    def add_resource(
        self, row: Mapping[str, Any], *, status: str | None = None, details: Mapping[str, object] | None = None
    ) -> str:
        """Adds the resource that a row of an answer names, and returns its box's id."""
        box_id: str = row.get("id") or f"{row['table']}/{row['cq_id']}"
        # A target that was named in text that may be a secret is known only by the id that its row would have.
        is_nameless = row.get("missing") and row["identifier"] == row.get("cq_id")
        label = "(name not stored)" if is_nameless else label_of(row)
        self.add_box(box_id, label, caption=type_name(row["table"]), status=status, details=details)
        self.boxes[box_id] |= {
            "table": row["table"],
            "identifier": None if is_nameless else row["identifier"],
            "account": row.get("account_id"),
            "region": row.get("region"),
            "missing": row.get("missing"),
        }
        return box_id

    def add_box(
        self,
        box_id: str,
        label: str,
        *,
        caption: str | None = None,
        status: str | None = None,
        details: Mapping[str, object] | None = None,
    ) -> str:
        """Adds something that is not a synced resource, such as the internet. Adding an id again adds to its box."""
        box = self.boxes.setdefault(box_id, {"label": label, "caption": caption, "status": None, "details": {}})
        box["status"] = min(filter(None, [box["status"], status]), key=list(STATUSES).index, default=None)
        for heading, value in (details or {}).items():
            if value not in (None, "") and str(value) not in box["details"].setdefault(heading, []):
                box["details"][heading].append(str(value))
        return box_id

    def add_link(
        self,
        source: str,
        target: str,
        reason: str,
        *,
        status: str | None = None,
        meaning: str | None = None,
        against_flow: bool = False,
    ) -> None:
        """Adds an arrow. `reason` names the field, rule or route behind it, and the meaning `mention` dashes it."""
        self.links[Link(source, target, reason, meaning, status, against_flow)] = None

    def write(self, path: Path, *, focus: str | None = None, only_its_links: bool = False) -> Written:
        """Writes the page. It opens with the box `focus` selected, among all the others or with only its links."""
        positions = {box_id: position for position, box_id in enumerate(self.boxes)}
        used = {box["status"] for box in self.boxes.values()} | {link.status for link in self.links}
        accounts = {box.get("account") for box in self.boxes.values()}
        data = {
            "title": self.title,
            "summary": self.summary,
            "arrows": self.arrows,
            "notes": list(self.notes),
            "syncedAt": self.synced_at and self.synced_at.isoformat(),
            "accountNames": {account: name for account, name in self.account_names.items() if account in accounts},
            "opensAround": only_its_links,
            "isPartial": self.is_partial,
            "isAnswer": self.is_answer,
            "statuses": {name: self._status(name) for name in sorted(filter(None, used), key=list(STATUSES).index)},
            "focus": positions[focus] if focus else None,
            "nodes": [_node(box_id, box) for box_id, box in self.boxes.items()],
            "links": [(positions[source], positions[target], *rest) for source, target, *rest in self.links],
        }
        with replacing(path) as (file,):
            file.write(_page(data))
        return Written(len(self.boxes), len(self.links), list(self.notes))

    def _status(self, name: str) -> dict[str, str]:
        words, colour = STATUSES[name]
        return {"words": words if name == "start" else self.status_prefix + words, "colour": colour}


def label_of(row: Mapping[str, Any]) -> str:
    """A resource's name as the terminal shows it, or its bare name if that would not fit in a box."""
    label = name_and_id(row["identifier"], row.get("name"))[0]
    return label if len(label) <= MAX_LABEL else min(label, short_name(row["identifier"], row.get("name")), key=len)


def _node(box_id: str, box: dict[str, Any]) -> dict[str, Any]:
    # The page's URL names boxes by this hash, so a saved link still works when the page is drawn again.
    short_id = hashlib.sha256(box_id.encode()).hexdigest()[:12]
    return {"id": short_id, "label": box["label"]} | {name: value for name, value in box.items() if value}


def _page(data: Mapping[str, Any]) -> str:
    def read(name: str) -> str:
        return (files("awsrel_pg.graph_files") / name).read_text(encoding="utf-8")

    script = "\n;".join(
        [
            *(f"/* {read(name)} */" for name in LICENCES),
            *map(read, LIBRARIES),
            *(read(f"page/{name}.js") for name in SCRIPTS),
        ]
    )
    return Template(read("page/page.html")).substitute(
        title=html.escape(data["title"]),
        page_style=read("page/page.css"),
        picture_style=read("page/picture.css"),
        # Without a <, no name can end the element that holds the data.
        graph=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
