// Puts the resources into groups that open and close. A map groups them by place; a flow stacks those that are alike.
// An item is a resource or a group, and a tree is all the items of one picture.
const SMALL_MAP = 25; // A map of so few resources shows them all, with a routed line for every link.
const MAX_CHILDREN = 60; // Opening a group must never put thousands of boxes on the screen.
const FIRST_VIEW = 45; // How many boxes a large map starts with, at most.

const membersOf = (item) => item.members ?? [item];

function makeGroup(id, kind, label, children) {
  const members = children.flatMap(membersOf);
  const group = { id, kind, label, members, children: inPages(id, children) };
  for (const name of ["account", "region", "status"]) group[name] = shared(members, (member) => member[name]);
  group.service = isPlace(group) ? undefined : shared(members, (member) => member.service);
  return group;
}

function inPages(parentId, children) {
  if (children.length <= MAX_CHILDREN) return children;
  const size = Math.max(MAX_CHILDREN / 2, Math.ceil(children.length / MAX_CHILDREN));
  return d3.range(0, children.length, size).map((start) => {
    const page = children.slice(start, start + size);
    return makeGroup(`${parentId}/${start}`, "page", `${page[0].label} … ${page.at(-1).label}`, page);
  });
}

function makeTree(style, children, treeLinks) {
  const root = { id: "", kind: "root", children, members: children.flatMap(membersOf) };
  const tree = { style, root, links: treeLinks, items: new Map(), parents: new Map(), openAtFirst: new Set() };
  (function index(group) {
    for (const child of group.children ?? []) {
      tree.items.set(child.id, child);
      tree.parents.set(child, group);
      index(child);
    }
  })(root);
  return tree;
}

// The groups around an item, from the outermost inwards.
function ancestors(tree, item) {
  const parent = tree.parents.get(item);
  return parent === tree.root ? [] : [...ancestors(tree, parent), parent];
}

// A resource that has no key at a level skips that level.
const PLACES = [
  { kind: "account", keyOf: (resource) => resource.account, labelOf: (resource) => accountLabel(resource.account) },
  {
    kind: "region",
    keyOf: (resource) => resource.region ?? (resource.account === UNKNOWN_ACCOUNT ? undefined : "global"),
  },
  { kind: "VPC", keyOf: (resource) => resource.vpc?.id, labelOf: (resource) => `VPC ${resource.vpc.label}` },
];
const TYPES = [
  { kind: "service", keyOf: (resource) => resource.service },
  { kind: "type", keyOf: (resource) => resource.table, labelOf: (resource) => resource.caption },
];
const isPlace = (item) => PLACES.some((level) => level.kind === item.kind);

function grouped(members, [level, ...deeper], parentId) {
  if (!level) return members.toSorted(byLabel);
  const parts = d3.groups(members, level.keyOf);
  const items = parts.flatMap(([key, part]) => {
    const id = parentId ? `${parentId}/${key}` : key;
    const children = grouped(part, deeper, key === undefined ? parentId : id);
    // A service or type with one child, or with no sibling, would only add a click.
    const isNeedless = !isPlace(level) && (children.length === 1 || parts.length === 1);
    if (key === undefined || isNeedless) return children;
    return [makeGroup(id, level.kind, level.labelOf?.(part[0]) ?? key, children)];
  });
  return items.sort((a, b) => isPlace(b) - isPlace(a) || byLabel(a, b));
}

function mapTree() {
  const isSmall = resources.length <= SMALL_MAP;
  const accounts = grouped(resources, isSmall ? PLACES : [...PLACES, ...TYPES], "");
  const tree = makeTree(isSmall ? "small map" : "large map", inPages("accounts", accounts), links);
  let visible = tree.root.children;
  for (const { kind } of PLACES) {
    const largestFirst = visible
      .filter((item) => item.kind === kind)
      .sort((a, b) => b.members.length - a.members.length);
    for (const group of largestFirst) {
      const isMinor = group.members.length < resources.length / (kind === "account" ? 16 : 3);
      if (!isSmall && (isMinor || visible.length + group.children.length > FIRST_VIEW)) break;
      tree.openAtFirst.add(group.id);
      visible = [...visible.filter((item) => item !== group), ...group.children];
    }
  }
  return tree;
}

// Walks outwards from the starts. It tells how far each resource is, from which one it was reached, and on which side.
function walkFrom(starts, members, treeLinks) {
  const followed = new Set(treeLinks);
  const steps = new Map();
  function spread(firsts) {
    const queue = [...firsts];
    for (const first of firsts) steps.set(first, { depth: 0 });
    for (const resource of queue) {
      for (const link of resource.links) {
        const next = otherEnd(link, resource);
        if (steps.has(next) || !followed.has(link)) continue;
        steps.set(next, { depth: steps.get(resource).depth + 1, from: resource, isAfter: flowsTo(link) === next });
        queue.push(next);
      }
    }
  }
  spread(starts);
  for (const member of members) if (!steps.has(member)) spread([member]);
  return steps;
}

// The ways to stack a flow, from the finest to the coarsest. The first that leaves few enough boxes is used.
// Resources stack if they have the same key, status and side. `origin` stands for the key of the resource before.
const STACKINGS = [
  { maxColumn: 13, minSize: Infinity, keyOf: () => [] },
  { maxColumn: 14, minSize: 5, keyOf: (resource, step, origin) => [origin, resource.table] },
  { maxColumn: 22, minSize: 2, keyOf: (resource, step, origin) => [origin, resource.table] },
  { maxColumn: 60, minSize: 2, keyOf: (resource, step) => [step.depth, resource.table] },
  { maxColumn: Infinity, minSize: 2, keyOf: (resource, step) => [step.depth] },
];

function stacked(steps, { minSize, keyOf }) {
  const stacks = new Map();
  const origins = new Map();
  for (const [resource, step] of steps) {
    const key = JSON.stringify([...keyOf(resource, step, origins.get(step.from)), resource.status, step.isAfter]);
    if (!stacks.has(key)) stacks.set(key, []);
    stacks.get(key).push(resource);
    origins.set(resource, stacks.get(key)[0].id);
  }
  return [...stacks.values()].flatMap((members) => {
    if (members.length < minSize) return members;
    const id = `stack/${members[0].id}`;
    return [
      makeGroup(
        id,
        "stack",
        shared(members, (member) => member.caption) || "Several types",
        grouped(members, TYPES, id),
      ),
    ];
  });
}

function flowTree(starts, members, treeLinks) {
  const steps = walkFrom(starts, members, treeLinks);
  const depth = d3.max(steps.values(), (step) => step.depth) ?? 0;
  for (const stacking of STACKINGS) {
    const items = stacked(steps, stacking);
    const firstSteps = items.map((item) => steps.get(membersOf(item)[0]));
    const columns = d3.groups(firstSteps, (step) => `${step.depth} ${step.isAfter}`);
    const fits = columns.every(([, column]) => column.length <= stacking.maxColumn);
    if (fits && items.length <= 8 * stacking.maxColumn) return { ...makeTree("flow", items, treeLinks), depth };
  }
}

function wholeTree() {
  if (!graph.isAnswer) return mapTree();
  const reached = new Set(links.map(flowsTo));
  return flowTree(
    resources.filter((resource) => !reached.has(resource)),
    resources,
    links,
  );
}

// The links that lead to a resource in an answer, as far back as there is only one way.
function routeTo(resource) {
  const route = [];
  const passed = new Set();
  for (let at = resource; at && !passed.has(at);) {
    passed.add(at);
    const into = at.links.filter((link) => flowsTo(link) === at);
    at = into.length ? shared(into, flowsFrom) : undefined;
    if (at) route.unshift(...into);
  }
  return route;
}

const treeAround = (centre) => flowTree([centre], [], centre.links);
