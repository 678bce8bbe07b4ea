// The tree that is drawn: accounts, regions, VPCs and, in a large graph, services and tables.
const graph = JSON.parse(document.getElementById("graph").textContent);

const SMALL_GRAPH = 45; // resources; so few are all shown at once
const MAX_CHILDREN = 60;
const FIRST_VIEW = 45; // boxes

const shortTable = (table) => table.replace(/^aws_/, "");
const byLabel = (a, b) => a.label.localeCompare(b.label, "en", { numeric: true });
const isSmall = graph.nodes.length <= SMALL_GRAPH;
const resources = graph.nodes.map((node, place) => ({
  ...node,
  id: `r${place}`,
  service: shortTable(node.table ??= "").split("_")[0],
  links: [],
}));
const links = graph.links.map(([source, target, field, meaning]) => ({
  source: resources[source],
  target: resources[target],
  field,
  meaning,
}));
for (const link of links) {
  link.source.links.push(link);
  link.target.links.push(link);
}
const focus = resources[graph.focus];
const items = new Map(resources.map((resource) => [resource.id, resource]));

function groupBy(list, keyOf) {
  const groups = new Map();
  for (const item of list) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

// A resource with no key at a level skips it. Below the places, a group of one would only add a click.
const LEVELS = [
  { kind: "account", isPlace: true, keyOf: (r) => r.account ?? "unknown account" },
  { kind: "region", isPlace: true, keyOf: (r) => r.region ?? "global" },
  { kind: "VPC", isPlace: true, keyOf: (r) => r.vpc },
  { kind: "service", keyOf: (r) => (isSmall ? null : r.service) },
  { kind: "table", keyOf: (r) => (isSmall ? null : shortTable(r.table)) },
];

function makeGroup(kind, label, children, isPlace) {
  const members = children.flatMap((child) => child.members ?? [child]);
  const services = new Set(members.map((member) => member.service));
  const service = !isPlace && services.size === 1 ? members[0].service : null;
  const group = { id: `g${items.size}`, kind, label, isPlace, members, service, open: false };
  items.set(group.id, group);
  group.children = paged(children.sort(byLabel));
  for (const child of group.children) child.parent = group;
  return group;
}

// Opening a group must never put thousands of boxes on the canvas.
function paged(children) {
  if (children.length <= MAX_CHILDREN) return children;
  const size = Math.max(MAX_CHILDREN / 2, Math.ceil(children.length / MAX_CHILDREN));
  return Array.from({ length: Math.ceil(children.length / size) }, (_, page) => {
    const part = children.slice(page * size, (page + 1) * size);
    return makeGroup("page", `${part[0].label} …`, part, false);
  });
}

function grouped(members, depth) {
  const level = LEVELS[depth];
  if (!level) return members;
  const parts = groupBy(members, level.keyOf);
  return [...parts].flatMap(([key, part]) => {
    const children = grouped(part, depth + 1);
    const isIdle = !level.isPlace && (children.length === 1 || parts.size === 1);
    return key === null || isIdle ? children : [makeGroup(level.kind, key, children, level.isPlace)];
  });
}

const root = makeGroup("graph", graph.title, grouped(resources, 0), true);

function ancestors(item) {
  return item.parent ? [...ancestors(item.parent), item.parent] : [];
}

function reveal(item) {
  for (const group of ancestors(item)) group.open = true;
}

// Opens everything in a small graph, and otherwise the largest places while they fit.
function resetGroups() {
  const groups = [...items.values()].filter((item) => item.children);
  for (const group of groups) group.open = isSmall || group === root;
  if (focus) reveal(focus);
  const childrenOf = (group) => group.children.flatMap((child) => (child.open ? childrenOf(child) : [child]));
  for (const kind of ["account", "region", "VPC"]) {
    const closed = childrenOf(root).filter((item) => item.kind === kind);
    for (const group of closed.sort((a, b) => b.members.length - a.members.length)) {
      const isMinor = group.members.length < resources.length / 16;
      if (isMinor || childrenOf(root).length + group.children.length > FIRST_VIEW) break;
      group.open = true;
    }
  }
}
