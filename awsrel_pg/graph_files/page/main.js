// Fills in the header, connects the mouse and the keyboard to the actions, and opens the URL's view.
const PAN_KEYS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const ZOOM_STEP = 1.3;

// Draws everything that depends on the view, and leaves the keyboard's focus on the same box or control.
function redraw() {
  const { item, toggle } = document.activeElement.dataset;
  drawPicture();
  drawDetails();
  tickCheckboxes();
  const [name, id] = item ? ["item", item] : ["toggle", toggle];
  if (id)
    byId("world")
      .querySelector(`[data-${name}="${CSS.escape(id)}"]`)
      ?.focus({ preventScroll: true });
}

// The ids of the item, the line or the group's control that an event happened on.
const targetOf = (event) => ({ ...event.target.closest("[data-item], [data-toggle], [data-line]")?.dataset });

function activate({ item, line, toggle: groupId }) {
  if (groupId) toggle(view.tree.items.get(groupId));
  else select(item ?? line ?? "");
}

function listenToPicture() {
  let firstClick = {};
  picture.on("click", (event) => {
    if (event.detail <= 1) {
      firstClick = targetOf(event);
      activate(firstClick);
    } else if (event.detail === 2 && firstClick.item) {
      // The first click may have moved the camera, so a double click acts on what the first one hit.
      const item = view.tree.items.get(firstClick.item);
      (item.children ? toggle : showAround)(item);
    }
  });
  picture.on("pointerover pointerleave", (event) => {
    if (!pendingChanges) previewLines(view.tree.items.get(targetOf(event).item));
  });
  picture.on("keyup", (event) => {
    const { item, toggle } = targetOf(event);
    if (event.key === "Tab" && (item ?? toggle)) panTo(view.layout.rectangles.get(item ?? toggle));
  });
  picture.on("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Enter" || event.key === " ") activate(targetOf(event));
    else if (event.key === "Escape") select("");
    else if (event.key === "+" || event.key === "=") picture.call(zoom.scaleBy, ZOOM_STEP);
    else if (event.key === "-") picture.call(zoom.scaleBy, 1 / ZOOM_STEP);
    else if (PAN_KEYS[event.key])
      picture.call(zoom.translateBy, ...PAN_KEYS[event.key].map((way) => (way * 80) / currentCamera().scale));
    else return;
    event.preventDefault();
  });
  zoom.on("end", () => {
    if (pendingChanges) return;
    history.replaceState(null, "", viewAsUrl());
    drawNotices();
  });
}

function listenToButtons() {
  const actions = {
    "zoom-in": () => picture.call(zoom.scaleBy, ZOOM_STEP),
    "zoom-out": () => picture.call(zoom.scaleBy, 1 / ZOOM_STEP),
    fit: () => fit(view.layout.bounds),
    reset: () => openUrl(""),
    "copy-link": (event) => copy(location.href, event.target),
    "save-png": savePng,
    "save-svg": saveSvg,
    "details-tab": () => showTab("details"),
    "filters-tab": () => showTab("filters"),
  };
  for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === byId("search")) return;
    event.preventDefault();
    byId("search").focus();
    byId("search").select();
  });
}

function totalsText() {
  const [others, missing] = [resources.filter(isOutOfScope).length, resources.filter(isMissing).length];
  const parts = [
    counted(resources.length - others - missing, "resource"),
    others && `${number(others)} more that they are linked with`,
    missing && `${counted(missing, "target")} with no row`,
    counted(links.length, "link"),
  ];
  return `${new Intl.ListFormat("en-GB").format(parts.filter(Boolean))}.`;
}

function syncedText() {
  if (!graph.syncedAt) return "The time of the sync is unknown.";
  const time = new Date(graph.syncedAt);
  const days = Math.floor((Date.now() - time) / 86_400_000);
  const age = days > 0 ? `, ${counted(days, "day")} ago` : "";
  return `Synced ${time.toISOString().slice(0, 16).replace("T", " ")} UTC${age}.`;
}

byId("summary").textContent = graph.summary || totalsText();
byId("synced").textContent = syncedText();
// The header gives the time of the sync, so a note that says only that is not repeated as a warning.
graph.notes = graph.notes.filter((note) => !graph.syncedAt || !note.startsWith("The rows were synced at "));
byId("notes").append(...graph.notes.map((note) => element("li", {}, note)));
drawLegend();
drawFilters();
listenToPicture();
listenToButtons();
listenToSearch();
window.onpopstate = () => openUrl(location.hash, { addsToHistory: false });
openUrl(location.hash, { addsToHistory: false });
