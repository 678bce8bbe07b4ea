// Search, the legend and the details. Names reach the page only as text nodes.
const MAX_ENTRIES = 60;
const MEANINGS = { used_by: "the target depends on the holder", mutual: "each depends on the other", mention: "a mention" };
const byId = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}
const quiet = (text) => element("div", { className: "quiet" }, text);
const placeOf = (resource) => [shortTable(resource.table), resource.account, resource.region].filter(Boolean).join(" · ");
const linkTo = (item) => element("button", { className: "link", onclick: () => goTo(item) }, item.label);
const why = (link) => element("code", {}, link.field + (MEANINGS[link.meaning] ? ` (${MEANINGS[link.meaning]})` : ""));

function entries(list, partsOf) {
  const shown = list.slice(0, MAX_ENTRIES).map((one) => element("div", { className: "entry" }, ...partsOf(one)));
  return list.length > MAX_ENTRIES ? [...shown, quiet(`and ${(list.length - MAX_ENTRIES).toLocaleString("en")} more`)] : shown;
}

function neighbours(heading, resource, near, far) {
  const found = [...groupBy(resource.links.filter((link) => link[near] === resource), (link) => link[far])];
  if (!found.length) return [];
  found.sort((a, b) => byLabel(a[0], b[0]));
  return [
    element("h2", {}, `${heading} (${found.length})`),
    ...entries(found, ([other, reasons]) => [linkTo(other), quiet(placeOf(other)), ...reasons.sort((a, b) => a.field.length - b.field.length).map(why)]),
  ];
}

function describe(item) {
  if (item.children) {
    return [
      element("h1", {}, item.label),
      quiet(`${item.kind} · ${membersOf(item).length.toLocaleString("en")} resources`),
      element("p", {}, element("button", { id: "toggle", onclick: () => toggle(item) }, item.open ? "Close" : "Open")),
      ...entries(childrenOf(item), (child) => [linkTo(child)]),
    ];
  }
  return [
    element("h1", {}, item.label),
    quiet(placeOf(item)),
    element("code", {}, item.identifier),
    ...(item.missing ? [element("p", { className: "warning" }, "It has no row: it is gone or not synced.")] : []),
    ...neighbours("Refers to", item, "source", "target"),
    ...neighbours("Referred to by", item, "target", "source"),
  ];
}

function showDetails(parts) {
  byId("details").replaceChildren(...parts);
  byId("details").hidden = !parts.length;
  byId("details").scrollTop = 0;
}

function select(item) {
  view.selected = item;
  showDetails(item ? describe(item) : []);
  highlight();
}

function goTo(item) {
  reveal(item);
  if (!item.children) setShown([item.service], true);
  render();
  select(item);
  frame(item);
}

function toggle(group) {
  group.open = !group.open;
  goTo(group);
}

function setShown(names, shown) {
  for (const name of names) {
    view.hidden[shown ? "delete" : "add"](name);
    checkboxes.get(name).checked = shown;
  }
}

function filter(names, shown) {
  setShown(names, shown);
  render();
  frame();
}

function search() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const textOf = (resource) => `${resource.label} ${resource.identifier} ${placeOf(resource)}`.toLowerCase();
  const found = words.length ? resources.filter((resource) => words.every((word) => textOf(resource).includes(word))) : [];
  const isExact = (resource) => words.includes(resource.label.toLowerCase());
  found.sort((a, b) => isExact(b) - isExact(a));
  byId("results").replaceChildren(
    ...(words.length && !found.length ? [quiet("Nothing matches.")] : []),
    ...entries(found, (resource) => [linkTo(resource), quiet(placeOf(resource))]),
  );
}

function reset() {
  resetGroups();
  view.mentions = byId("mentions").checked = true;
  filter(hues.keys(), true);
  select(isSmall ? null : focus);
  frame(focus);
}

const checkboxes = new Map();
for (const [service, members] of services) {
  const checkbox = element("input", { type: "checkbox", onchange: () => filter([service], checkbox.checked) });
  const swatch = element("span", { className: "swatch" });
  swatch.style.cssText = `background: ${colour(service, 80)}; border: 1px solid ${colour(service, 42)}`;
  checkboxes.set(service, checkbox);
  byId("legend").append(element("label", {}, checkbox, swatch, service, quiet(members.length.toLocaleString("en"))));
}
document.title = byId("title").textContent = graph.title;
byId("totals").textContent = `${resources.length.toLocaleString("en")} resources, ${links.length.toLocaleString("en")} links`;
byId("notes").append(...graph.notes.map((note) => element("p", { className: "warning" }, note)));
byId("search").oninput = search;
byId("search").onkeydown = (event) => {
  if (event.key === "Enter") byId("results").querySelector("button")?.click();
};
byId("all").onclick = () => filter(hues.keys(), true);
byId("none").onclick = () => filter(hues.keys(), false);
byId("fit").onclick = () => frame();
byId("reset").onclick = reset;
byId("mentions").onchange = (event) => {
  view.mentions = event.target.checked;
  render();
};
cy.on("tap", (event) => {
  if (event.target === cy) select(null);
});
cy.on("tap", "node", (event) => select(items.get(event.target.id())));
cy.on("dbltap", "node", (event) => {
  const item = items.get(event.target.id());
  if (item.children) toggle(item);
});
cy.on("tap", "edge", (event) => {
  const reasons = event.target.scratch("links");
  showDetails([
    element("h1", {}, `${reasons.length.toLocaleString("en")} ${reasons.length === 1 ? "link" : "links"}`),
    ...entries(reasons, (link) => [linkTo(link.source), " → ", linkTo(link.target), why(link)]),
  ]);
});
reset();
