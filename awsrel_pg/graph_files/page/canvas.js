// Drawing what is open. In a large graph, a link that leaves a group is drawn from the group until an end is selected.
const view = { hidden: new Set(), mentions: true, selected: null };

const services = [...groupBy(resources, (resource) => resource.service)].sort((a, b) => b[1].length - a[1].length);
// The golden angle keeps the hues of the largest services far apart.
const hues = new Map(services.map(([service], place) => [service, Math.round((28 + place * 137.5) % 360)]));
const colour = (service, lightness) => `hsl(${hues.get(service) ?? 215}, ${service ? 62 : 14}%, ${lightness}%)`;

const cy = cytoscape({
  container: document.getElementById("canvas"),
  maxZoom: 1.6,
  autounselectify: true,
  boxSelectionEnabled: false,
  style: [
    {
      selector: "node",
      style: {
        shape: "round-rectangle", ...BOX, label: "data(label)", color: "#1c2430", "font-size": 13,
        "font-family": "system-ui, sans-serif", "text-wrap": "wrap", "text-valign": "center",
        "background-color": "data(fill)", "border-color": "data(line)", "border-width": 1.2,
      },
    },
    { selector: "node.closed", style: { "border-width": 4, "border-style": "double" } },
    { selector: "node.missing", style: { "border-style": "dashed", "background-opacity": 0.25 } },
    {
      selector: ":parent",
      style: {
        padding: PADDING, "text-valign": "top", "font-weight": "bold", "text-margin-y": -3, color: "#465263",
        "background-opacity": 0.16, "border-opacity": 0.6,
      },
    },
    { selector: "node.focus, node.selected", style: { "border-width": 3.5, "border-color": "#1c2430" } },
    {
      selector: "edge",
      style: {
        "curve-style": "straight", "target-arrow-shape": "triangle", "arrow-scale": 0.8, width: "data(width)",
        "line-color": "#7d8898", "target-arrow-color": "#7d8898", opacity: isSmall ? 0.55 : 0.3,
      },
    },
    { selector: "edge.mention", style: { "line-style": "dashed" } },
    {
      selector: "edge.selected",
      // Curved and on top, so that a line that passes a row of boxes does not seem to end at each.
      style: {
        "curve-style": "unbundled-bezier", "control-point-distances": 34, "line-color": "#1558b0",
        "target-arrow-color": "#1558b0", opacity: 0.75, "z-compound-depth": "top",
      },
    },
    { selector: ".faded", style: { opacity: 0.35 } },
    { selector: "edge.faded", style: { opacity: 0.06 } },
  ],
});

const isShown = (resource) => !view.hidden.has(resource.service);
const membersOf = (item) => (item.members ?? [item]).filter(isShown);
const childrenOf = (group) => group.children.filter((child) => membersOf(child).length);
const isLinkShown = (link) => isShown(link.source) && isShown(link.target) && (view.mentions || link.meaning !== "mention");
const clipped = (text) => ([...text].length > 19 ? `${[...text].slice(0, 18).join("")}…` : text).replace(/\s/g, " ");

// The open groups around a resource, and last the box that stands for it.
function trail(resource) {
  const line = [...ancestors(resource), resource];
  return line.slice(0, line.findIndex((item) => !item.open) + 1);
}

// Bundles links by the two items that `endsOf` picks from their trails, below the group that holds both.
function bundles(chosen, endsOf) {
  const found = new Map();
  for (const link of chosen.filter(isLinkShown)) {
    const [from, to] = [trail(link.source), trail(link.target)];
    const split = from.findIndex((item, depth) => item !== to[depth]);
    if (split < 0) continue;
    const [source, target] = endsOf(from.slice(split), to.slice(split));
    const id = `${source.id}-${target.id}`;
    if (!found.has(id)) found.set(id, { id, source, target, links: [] });
    found.get(id).links.push(link);
  }
  return [...found.values()];
}
const siblings = (from, to) => [from[0], to[0]];
const boxes = (from, to) => [from.at(-1), to.at(-1)];

function edgeElement(bundle, prefix) {
  const width = Math.min(5, 1 + Math.log10(bundle.links.length) * 1.5);
  return {
    data: { id: prefix + bundle.id, source: bundle.source.id, target: bundle.target.id, width },
    scratch: { links: bundle.links },
    classes: bundle.links.every((link) => link.meaning === "mention") ? "mention" : "",
  };
}

function nodeElements(item, centres) {
  const count = membersOf(item).length.toLocaleString("en");
  const caption = item.children ? `${count} ${count === "1" ? "resource" : "resources"}` : shortTable(item.table);
  const name = item.kind === "VPC" && !item.open ? item.label.replace(/^.* \((.+)\)$/, "VPC $1") : item.label;
  const element = {
    data: {
      id: item.id,
      parent: item.parent === root ? undefined : item.parent.id,
      label: item.open ? name : `${clipped(name)}\n${clipped(caption)}`,
      fill: colour(item.service, 86),
      line: colour(item.service, 42),
    },
    position: centres.get(item),
    classes: [item.children && !item.open && "closed", item.missing && "missing", item === focus && "focus"].filter(Boolean),
  };
  return [element, ...(item.open ? childrenOf(item).flatMap((child) => nodeElements(child, centres)) : [])];
}

function render() {
  const lifted = bundles(links, siblings);
  const centres = positions(childrenOf, groupBy(lifted, (bundle) => bundle.source.parent));
  cy.elements().remove();
  cy.add(childrenOf(root).flatMap((item) => nodeElements(item, centres)));
  cy.add((isSmall ? bundles(links, boxes) : lifted).map((bundle) => edgeElement(bundle, "e")));
  highlight();
}

function highlight() {
  cy.remove("edge.selected");
  cy.elements().removeClass("selected faded");
  const node = cy.$id(view.selected?.id ?? "").addClass("selected");
  if (node.empty() || view.selected.open) return;
  const own = [...new Set(membersOf(view.selected).flatMap((member) => member.links))];
  const edges = cy.add(bundles(own, boxes).map((bundle) => edgeElement(bundle, "s"))).addClass("selected");
  cy.elements().not(":parent").not(edges.connectedNodes().union(edges).union(node)).addClass("faded");
}

// Fits everything if the labels stay legible, and otherwise goes to the item.
function frame(item) {
  cy.resize().fit(undefined, 24);
  const node = cy.$id(item?.id ?? "");
  if (node.empty() || cy.zoom() >= 0.6) return;
  cy.fit(node, 24).zoom(Math.min(cy.zoom(), 0.9));
  cy.center(node);
}
