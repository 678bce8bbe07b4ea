// The panel that describes the selection. Its lists are always whole: filters apply only to the picture.
const MEANINGS = {
  used_by: "the target depends on the resource that names it",
  mutual: "each depends on the other",
  mention: "only a mention",
};

function reasonOf(link) {
  const meaning = !graph.isAnswer || isMention(link) ? MEANINGS[link.meaning] : "";
  const breakable = link.reason.split(/(?<=\.)/).flatMap((part) => [part, element("wbr")]);
  return element(
    "code",
    {},
    breakable,
    meaning && ` (${meaning})`,
    link.status !== link.target.status && statusMark(link.status),
  );
}

const heading = (text, count) => element("h3", {}, `${text} (${count})`);

function neighbourSection(resource, title, side) {
  const own = resource.links.filter((link) => (side === "targets" ? link.source : link.target) === resource);
  const neighbours = d3
    .groups(own.sort(byReason), (link) => otherEnd(link, resource))
    .sort(([a], [b]) => byLabel(a, b));
  const outside = outsideCount(resource, side);
  const atLeast = side === "referrers" && resource.outside?.uncounted ? "at least " : "";
  if (graph.isAnswer && !neighbours.length) return [];
  return [
    heading(title, atLeast + number(neighbours.length + outside)),
    outside > 0 && warning(`${atLeast ? "At least " : ""}${counted(outside, "is", "are")} outside this page.`),
    list(neighbours, ([other, reasons]) => entry(other, reasons.map(reasonOf))),
  ];
}

function routeSection(resource) {
  const steps = graph.isAnswer ? d3.groups(routeTo(resource), flowsTo) : [];
  if (steps.length < 2) return [];
  const first = [flowsFrom(steps[0][1][0]), []];
  return [
    element("h3", {}, "The way here"),
    list([first, ...steps], ([step, reasons]) => entry(step, reasons.map(reasonOf))),
  ];
}

function describeResource(resource) {
  const isArn = resource.identifier?.startsWith("arn:");
  return [
    element("h2", {}, resource.label, marksOf(resource)),
    description(resource),
    resource.identifier && element("code", {}, resource.identifier),
    element(
      "div",
      { className: "actions" },
      resource.identifier && button(isArn ? "Copy ARN" : "Copy id", (event) => copy(resource.identifier, event.target)),
      view.around !== resource.id &&
        resource.links.length > 0 &&
        button("Show only its links", () => showAround(resource)),
    ),
    resource.missing &&
      warning(
        "It has no row: it is gone, or its table or account is not synced. ",
        "The dangling command lists what is known to be gone.",
      ),
    ...Object.entries(resource.details ?? {}).flatMap(([title, values]) => [
      element("h3", {}, title),
      ...values.map((value) => element("p", {}, value)),
    ]),
    ...routeSection(resource),
    ...neighbourSection(resource, graph.isAnswer ? "Arrows in, in this answer" : "Referred to by", "referrers"),
    ...neighbourSection(resource, graph.isAnswer ? "Arrows out, in this answer" : "Refers to", "targets"),
    resource.table && element("h3", {}, "Not shown"),
    resource.table &&
      quiet(
        graph.isAnswer
          ? "Its links that are not part of this answer. The show command lists them."
          : "Uses by policies, application code, and accounts and tables that are not synced.",
      ),
  ];
}

// Each pair of resources, with the type and account of both, and every reason for their link.
function linkList(chosenLinks) {
  const pairs = byPair(chosenLinks).sort(([a], [b]) => byLabel(a.source, b.source) || byLabel(a.target, b.target));
  return list(pairs, (reasons) => {
    const { source, target } = reasons[0];
    return entry(
      source,
      "→ ",
      linkButton(target.label, () => goTo(target)),
      marksOf(target),
      description(target),
      reasons.map(reasonOf),
    );
  });
}

function describeLine(line) {
  const named = (item) =>
    item.kind === "account" || !item.account ? item.label : `${item.label} in ${accountLabel(item.account)}`;
  const direction = (from, to) => {
    const [sources, targets] = [new Set(membersOf(from)), new Set(membersOf(to))];
    return { from, to, found: links.filter((link) => sources.has(link.source) && targets.has(link.target)) };
  };
  const directions = [direction(line.source, line.target), direction(line.target, line.source)].filter(
    ({ found }) => found.length,
  );
  return [
    element(
      "h2",
      {},
      counted(
        d3.sum(directions, ({ found }) => found.length),
        "link",
      ),
    ),
    directions.length > 1 &&
      quiet(directions.map(({ from, found }) => `${number(found.length)} from ${named(from)}`).join(", and ")),
    ...directions.flatMap(({ from, to, found }) => [
      heading(`${named(from)} → ${named(to)}`, number(found.length)),
      linkList(found),
    ]),
  ];
}

function missingSection(members) {
  const missing = members.filter(isMissing).sort(byLabel);
  return missing.length ? [heading("Targets with no row", number(missing.length)), list(missing, entry)] : [];
}

function describeGroup(group) {
  const bordering = group.members.filter(hasLinksOutside).length;
  return [
    element("h2", {}, group.label, marksOf(group)),
    quiet(
      [counted(group.members.length, "resource") + " in this page", group.kind !== "account" && placeOf(group)]
        .filter(Boolean)
        .join(" · "),
    ),
    group.kind === "VPC" && element("code", {}, group.members[0].vpc.id),
    element(
      "div",
      { className: "actions" },
      button(view.open.has(group.id) ? "Close" : "Open", () => toggle(group)),
    ),
    bordering > 0 &&
      warning(`${counted(bordering, "of them has", "of them have")} links to resources outside this page.`),
    list(group.children, entry),
    ...(group.children.some((child) => child.children) ? missingSection(group.members) : []),
  ];
}

function describePage() {
  if (!resources.length) return [quiet("There is nothing to draw.")];
  const help = quiet("Click a box or a line to see why it is there. Double-click a resource to see only its links.");
  if (graph.isAnswer) {
    const byStatus = d3.group(resources, (resource) => resource.status);
    return [
      help,
      ...[...statusNames, undefined]
        .filter((status) => byStatus.has(status))
        .flatMap((status) => {
          const words = graph.statuses[status]?.words ?? "on the way";
          return [
            heading(words[0].toUpperCase() + words.slice(1), number(byStatus.get(status).length)),
            list(byStatus.get(status), entry),
          ];
        }),
    ];
  }
  return [
    help,
    element("h3", {}, view.around ? "In this view" : "Accounts"),
    list(view.tree.root.children, entry),
    ...missingSection(view.tree.root.members),
  ];
}

let describedView = "";

function drawDetails() {
  const item = view.tree.items.get(view.selected);
  const line = view.lit.get(view.selected);
  // Leaving the panel alone keeps its scroll position and the lists that were lengthened.
  const subject = JSON.stringify([view.around, item?.id, line?.id, view.open.has(view.selected)]);
  if (subject === describedView) return;
  describedView = subject;
  const parts = item
    ? item.children
      ? describeGroup(item)
      : describeResource(item)
    : line
      ? describeLine(line)
      : describePage();
  const hadFocus = byId("details").contains(document.activeElement);
  byId("details").replaceChildren(...parts.filter(Boolean));
  if (item || line) showTab("details");
  byId("details").scrollTop = 0;
  if (hadFocus) byId("details").focus();
}

function showTab(chosen) {
  for (const name of ["details", "filters"]) {
    byId(name).hidden = name !== chosen;
    byId(`${name}-tab`).setAttribute("aria-pressed", name === chosen);
  }
}
