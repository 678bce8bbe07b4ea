// Gathers links into lines. One line stands for all the links between two items, in both directions.

// The open groups around a resource, and then the box that stands for it: itself, or the closed group that holds it.
function trail(tree, open, resource) {
  const items = [...ancestors(tree, resource), resource];
  return items.slice(0, items.findIndex((item) => !open.has(item.id)) + 1);
}

// Each of these picks a line's ends from the parts of two trails that differ.
const betweenSiblings = (from, to) => [from[0], to[0]];
const betweenBoxes = (from, to) => [from.at(-1), to.at(-1)];

// `forward` has a line's links that run from its source to its target, and `backward` has the others.
function linesOf(tree, open, chosenLinks, endsOf) {
  const lines = new Map();
  const trails = new Map();
  const trailOf = (resource) => trails.get(resource) ?? trails.set(resource, trail(tree, open, resource)).get(resource);
  for (const link of chosenLinks) {
    const [from, to] = [trailOf(link.source), trailOf(link.target)];
    const split = from.findIndex((item, depth) => item !== to[depth]);
    if (split < 0) continue; // Both ends are in one closed group.
    const ends = endsOf(from.slice(split), to.slice(split));
    const id = ends
      .map((end) => end.id)
      .sort()
      .join("~");
    if (!lines.has(id)) {
      const [source, target] = link.againstFlow ? ends.toReversed() : ends;
      lines.set(id, { id, source, target, links: [], forward: [], backward: [] });
    }
    const line = lines.get(id);
    line.links.push(link);
    line[line.source === ends[0] ? "forward" : "backward"].push(link);
  }
  return lines;
}

// The lines that are always drawn. Except on a small map, a link that leaves a group is drawn from the group's frame.
function standingLines(tree, open, chosenLinks) {
  return linesOf(tree, open, chosenLinks, tree.style === "small map" ? betweenBoxes : betweenSiblings);
}

// The links of each pair of resources, with the best reason first.
function byPair(chosenLinks) {
  const pairs = d3.groups(chosenLinks, (link) => link.source.id + link.target.id);
  return pairs.map(([, pairLinks]) => pairLinks.sort(byReason));
}

// On a map, a pair's other fields mostly repeat the first. In an answer each reason matters, such as each open port.
function pairLabel(pairLinks) {
  const reasons = distinct(pairLinks.map((link) => link.reason));
  return graph.isAnswer ? reasons.join("; ") : reasons[0];
}

// In a flow, a line gives its reason if it has one. On a map, a line between two places counts its links.
function lineLabel(tree, line) {
  const count = counted(line.links.length, "link");
  if (tree.style === "flow") return shared(byPair(line.links), pairLabel) ?? count;
  return isPlace(line.source) && isPlace(line.target) ? count : "";
}
