// What explains the picture: the legend, the filters, and the notices that say what is out of sight.
const checkboxes = new Map(); // Each checkbox, with the function that tells whether it should be ticked.

// Each key has the name of its sample in page.css, the same in words for a saved image, and its meaning.
function legendKeys() {
  return [
    ["arrow", "", graph.arrows],
    links.some(isMention) && ["dashed-line", "Dashed line: ", "only a mention, such as a tag"],
    resources.some(isMissing) && ["dashed-box", "Dashed box: ", "no row (gone, or not synced)"],
    resources.some(isOutOfScope) && ["white-box", "White box: ", "not asked for, but linked to what was"],
    resources.some(hasLinksOutside) && ["outside", "A number such as +3: ", "more neighbours, outside this page"],
  ].filter(Boolean);
}

function drawLegend() {
  byId("legend").append(
    ...statusNames.map((status) => element("li", {}, swatch(statusColour(status)), graph.statuses[status].words)),
    ...legendKeys().map(([sample, , meaning]) =>
      element("li", {}, element("i", { className: `sample ${sample}` }), meaning),
    ),
  );
}

function checkbox(parts, count, isTicked, onTick) {
  const input = element("input", { type: "checkbox", onchange: () => onTick(input.checked) });
  checkboxes.set(input, isTicked);
  return element("label", {}, input, parts, element("span", { className: "quiet" }, number(count)));
}

const hidingCheckbox = (name, parts, count) =>
  checkbox(
    parts,
    count,
    () => !view.hidden.has(name),
    (ticked) => setHidden([name], !ticked),
  );

function drawFilters() {
  const countsBy = (name) =>
    d3.rollup(
      resources.filter((resource) => resource[name]),
      (found) => found.length,
      (resource) => resource[name],
    );
  const [services, statuses] = [countsBy("service"), countsBy("status")];
  const crossing = links.filter(crossesAccounts);
  const unknown = crossing.filter((link) =>
    [link.source.account, link.target.account].includes(UNKNOWN_ACCOUNT),
  ).length;
  const onlyCrossing = (ticked) => change(() => (view.crossAccountOnly = ticked));
  byId("filters").append(
    element(
      "div",
      {},
      checkbox("Only links between accounts", crossing.length, () => view.crossAccountOnly, onlyCrossing),
      unknown > 0 && quiet(`That includes ${counted(unknown, "link")} to targets whose account is unknown.`),
      hidingCheckbox("mentions", "Mentions, such as tags", links.filter(isMention).length),
      isColouredByStatus && element("h3", {}, "Outcomes"),
      isColouredByStatus &&
        statusNames
          .filter((status) => statuses.has(status))
          .map((status) =>
            hidingCheckbox(status, [swatch(statusColour(status)), graph.statuses[status].words], statuses.get(status)),
          ),
      element(
        "h3",
        {},
        "Services",
        linkButton("all", () => setHidden(services.keys(), false)),
        linkButton("none", () => setHidden(services.keys(), true)),
      ),
      [...services.keys()]
        .sort()
        .map((service) =>
          hidingCheckbox(
            service,
            [!isColouredByStatus && swatch(serviceColour(service)), service],
            services.get(service),
          ),
        ),
    ),
  );
}

function tickCheckboxes() {
  for (const [input, isTicked] of checkboxes) input.checked = isTicked();
}

// What the picture leaves out, each with the action that shows it.
function omissions() {
  const hiddenResources = view.tree.root.members.filter((resource) => !isShown(resource)).length;
  const hiddenLinks = view.tree.links.filter((link) => !isLinkShown(link)).length;
  const whole = graph.isAnswer ? "Show the whole answer" : "Show the map";
  return [
    view.around && [`Only the direct links of ${resourcesById.get(view.around).label} are drawn.`, whole, showWhole],
    hiddenResources + hiddenLinks > 0 && [
      `Filters hide ${counted(hiddenResources, "resource")} and ${counted(hiddenLinks, "link")}.`,
      "Clear them",
      clearFilters,
    ],
  ].filter(Boolean);
}

function drawNotices() {
  const notices = omissions();
  const linked = linkedItems().map(rectangleOf);
  const wanted = linked.length || view.tree.style !== "flow" ? linked : view.tree.root.children.map(rectangleOf);
  const offScreen = wanted.filter((rectangle) => !isOnScreen(rectangle)).length;
  if (offScreen) {
    const boxes = linked.length
      ? counted(offScreen, "linked box is", "linked boxes are")
      : counted(offScreen, "box is", "boxes are");
    notices.push([`${boxes} off screen.`, "Zoom out", () => fit(union(wanted))]);
  }
  byId("notices").replaceChildren(
    ...notices.map(([text, action, onclick]) => element("p", {}, `${text} `, linkButton(action, onclick))),
  );
}
