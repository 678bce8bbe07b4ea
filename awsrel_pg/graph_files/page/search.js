// Finding resources by words of their name, ARN, type, place or status.

function searchText(resource) {
  const status = graph.statuses[resource.status]?.words;
  const parts = [resource.label, resource.identifier, resource.caption, resource.table, placeOf(resource), status];
  return [...parts, resource.missing && "no row, missing, gone"].filter(Boolean).join(" ").toLowerCase();
}

// A word counts for most if it is the whole name, then if it starts the name or a word of it, then if it is in it.
function wordScore(word, name) {
  if (name === word) return 8;
  if (name.startsWith(word)) return 4;
  if (name.split(/[^\p{L}\p{N}]+/u).some((part) => part.startsWith(word))) return 2;
  return name.includes(word) ? 1 : 0;
}

function matches(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const found = resources.filter((resource) => {
    resource.searchText ??= searchText(resource);
    return words.every((word) => resource.searchText.includes(word));
  });
  function score(resource) {
    // A pasted ARN or id also matches every resource whose ARN starts with it.
    const isIdentifier = words.some((word) => `/${resource.identifier}`.toLowerCase().endsWith(`/${word}`));
    return d3.sum(words, (word) => wordScore(word, resource.label.toLowerCase())) + (isIdentifier ? 3 : 0);
  }
  return d3.sort(
    found,
    (resource) => -score(resource),
    (resource) => resource.label.length,
    (resource) => -resource.links.length,
  );
}

function drawResults() {
  const query = byId("search").value.trim();
  byId("results").hidden = !query;
  if (!query) return;
  const found = matches(query);
  const count = found.length ? counted(found.length, "match", "matches") : "Nothing in this page matches.";
  byId("results").replaceChildren(quiet(count), list(found, entry));
}

function listenToSearch() {
  const [search, results] = [byId("search"), byId("results")];
  search.oninput = search.onfocus = drawResults;
  results.addEventListener("click", (event) => {
    if (!event.target.matches(".link")) return;
    results.hidden = true;
    showTab("details");
    byId("details").focus();
  });
  byId("finder").onkeydown = (event) => {
    const stops = [search, ...results.querySelectorAll("button")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) stops[stops.indexOf(document.activeElement) + step]?.focus();
    else if (event.key === "Enter" && event.target === search && !results.hidden) stops[1]?.click();
    else if (event.key === "Escape") byId("picture").focus();
    else return;
    event.preventDefault();
  };
  for (const type of ["focusin", "pointerdown"]) {
    document.addEventListener(type, (event) => (results.hidden ||= !byId("finder").contains(event.target)));
  }
}
