// What the user is looking at, and the actions that change it. All of it is kept in the URL, so that reloading,
// the Back button and a shared link each bring back the same picture.
const view = {
  around: "", // The id of the resource whose direct links are shown in place of the whole graph.
  open: new Set(), // The ids of the open groups.
  selected: "", // The id of an item or a line.
  hidden: new Set(), // The services and statuses that are filtered out, and "mentions".
  crossAccountOnly: false,
  // These follow from the fields above.
  tree: null,
  layout: null,
  lit: new Map(),
};

const trees = new Map();

function treeFor(around) {
  if (!trees.has(around)) trees.set(around, around ? treeAround(resourcesById.get(around)) : wholeTree());
  return trees.get(around);
}

const crossAccountEnds = new Set(links.filter(crossesAccounts).flatMap((link) => [link.source, link.target]));

function isShown(resource) {
  if (view.crossAccountOnly && !crossAccountEnds.has(resource)) return false;
  return !view.hidden.has(resource.service) && !view.hidden.has(resource.status);
}

function isLinkShown(link) {
  if (view.crossAccountOnly && !crossesAccounts(link)) return false;
  return isShown(link.source) && isShown(link.target) && !(isMention(link) && view.hidden.has("mentions"));
}

function viewAsUrl() {
  const { x, y, scale } = currentCamera();
  const entries = [
    ["around", view.around],
    ["selected", view.selected],
    ...[...d3.difference(view.open, view.tree.openAtFirst)].map((id) => ["open", id]),
    ...[...d3.difference(view.tree.openAtFirst, view.open)].map((id) => ["closed", id]),
    ...[...view.hidden].map((name) => ["hide", name]),
    ["only", view.crossAccountOnly && "cross-account"],
    ["at", `${x.toFixed(1)}_${y.toFixed(1)}_${scale.toFixed(4)}`],
  ];
  return `#${new URLSearchParams(entries.filter(([, value]) => value))}`;
}

function showTree(around) {
  view.around = resourcesById.has(around) ? around : "";
  view.tree = treeFor(view.around);
  view.open = new Set(view.tree.openAtFirst);
}

// Reads a URL's view and returns its camera, if it has one. Whatever names nothing in this page is ignored.
function readUrl(hash) {
  const parameters = new URLSearchParams(hash.slice(1));
  const focus = parameters.size ? undefined : resources[graph.focus];
  showTree(focus && graph.opensAround ? focus.id : parameters.get("around"));
  for (const id of parameters.getAll("open")) if (view.tree.items.get(id)?.children) view.open.add(id);
  for (const id of parameters.getAll("closed")) view.open.delete(id);
  view.selected = focus?.id ?? parameters.get("selected") ?? "";
  view.hidden = new Set(parameters.getAll("hide"));
  view.crossAccountOnly = parameters.get("only") === "cross-account";
  for (const id of view.selected.split("~")) if (view.tree.items.has(id)) reveal(view.tree.items.get(id));
  const [x, y, scale] = (parameters.get("at") ?? "").split("_").map(Number);
  return [x, y, scale].every(Number.isFinite) && scale > 0 ? { x, y, scale } : undefined;
}

function reveal(item) {
  for (const group of ancestors(view.tree, item)) view.open.add(group.id);
}

let changes = Promise.resolve();
let pendingChanges = 0;
let laidOut = "";

// Every action goes through here. `edit` changes the view, and `aim` moves the camera once the picture is drawn.
// Layout is asynchronous, so changes wait for those before them.
function change(edit, aim = () => {}, { addsToHistory = true } = {}) {
  pendingChanges += 1;
  picture.attr("aria-busy", true);
  changes = changes.then(async () => {
    try {
      edit();
      const shapeOfView = JSON.stringify([view.around, ...[...view.open].sort()]);
      if (shapeOfView !== laidOut) view.layout = await layOut(view.tree, view.open);
      laidOut = shapeOfView;
      view.lit = litLines();
      redraw();
      aim();
      history[addsToHistory && viewAsUrl() !== location.hash ? "pushState" : "replaceState"](null, "", viewAsUrl());
      drawNotices();
    } catch (error) {
      reportError(error);
    }
    pendingChanges -= 1;
    picture.attr("aria-busy", pendingChanges > 0);
  });
}

const rectangleOf = (item) => view.layout.rectangles.get(item.id);
const linkedItems = () => distinct([...view.lit.values()].flatMap((line) => [line.source, line.target]));

function aimAtSelection() {
  const item = view.tree.items.get(view.selected);
  if (item) bringIntoView(rectangleOf(item), linkedItems().map(rectangleOf));
}

// Fits the whole picture if its labels stay nearly legible. Otherwise it starts at the selection, or where a flow starts.
function aimAtStart() {
  fit(view.layout.bounds);
  if (currentCamera().scale >= 0.8 * LEGIBLE_SCALE) return;
  if (view.tree.items.has(view.selected)) aimAtSelection();
  else if (view.tree.style === "flow") {
    const first = rectangleOf(view.tree.root.children[0]);
    const isTall = view.layout.bounds.height * LEGIBLE_SCALE > stageSize().height;
    moveCamera({ x: currentCamera().x, y: (isTall ? centreOf(first) : currentCamera()).y, scale: LEGIBLE_SCALE });
    panTo(first);
  }
}

function openUrl(hash, options) {
  let camera;
  change(
    () => (camera = readUrl(hash)),
    () => (camera ? moveCamera(camera) : aimAtStart()),
    options,
  );
}

function select(id) {
  change(() => (view.selected = id), aimAtSelection);
}

// Selects an item from a list, opening the groups and clearing the filters that hide it.
function goTo(item) {
  if (!view.tree.items.has(item.id)) return showAround(item);
  change(() => {
    reveal(item);
    view.selected = item.id;
    unfilter(item);
  }, aimAtSelection);
}

function unfilter(item) {
  if (membersOf(item).some(isShown)) return;
  for (const member of membersOf(item)) for (const name of [member.service, member.status]) view.hidden.delete(name);
  if (!membersOf(item).some(isShown)) view.crossAccountOnly = false;
}

// Opens or closes a group, and keeps its corner where it is on the screen if there is room for that.
function toggle(group) {
  let before;
  function edit() {
    before = rectangleOf(group);
    if (!view.open.delete(group.id)) view.open.add(group.id);
    const ends = view.selected.split("~").map((id) => view.tree.items.get(id));
    const isAffected = (end) => end && (end === group || ancestors(view.tree, end).includes(group));
    if (ends.some(isAffected)) view.selected = group.id;
  }
  function aim() {
    const [after, camera] = [rectangleOf(group), currentCamera()];
    moveCamera({ ...camera, x: camera.x + after.x - before.x, y: camera.y + after.y - before.y });
    panTo(after, Math.min(camera.scale, Math.max(LEGIBLE_SCALE, scaleToFit(after))));
  }
  change(edit, aim);
}

function showAround(resource) {
  change(() => {
    showTree(resource.id);
    view.selected = resource.id;
    unfilter(resource);
  }, aimAtStart);
}

function showWhole() {
  change(() => {
    view.selected = view.around;
    showTree("");
    reveal(view.tree.items.get(view.selected));
  }, aimAtStart);
}

function setHidden(names, isHidden) {
  change(() => {
    for (const name of names) view.hidden[isHidden ? "add" : "delete"](name);
  });
}

function clearFilters() {
  change(() => Object.assign(view, { hidden: new Set(), crossAccountOnly: false }));
}
