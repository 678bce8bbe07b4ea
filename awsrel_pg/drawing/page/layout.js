// Where each box goes. Every open group is laid out alone, innermost first, so groups never overlap.
cytoscape.use(cytoscapeDagre);

const BOX = { width: 150, height: 40 };
const GAP = 14;
const PADDING = 14;
const HEADING = 22;
const MAX_LAYERED_LINKS = 250;

// Each function takes boxes that have a size, gives them a corner, and returns the size of them all.
function extent(boxes) {
  return {
    width: Math.max(0, ...boxes.map((box) => box.x + box.width)),
    height: Math.max(0, ...boxes.map((box) => box.y + box.height)),
  };
}

function inRows(boxes, top, minWidth) {
  const area = boxes.reduce((sum, box) => sum + (box.width + GAP) * (box.height + GAP), 0);
  const width = Math.max(minWidth, Math.sqrt(area * 1.6));
  let [x, y, rowHeight] = [0, top, 0];
  for (const box of boxes) {
    if (x > 0 && x + box.width > width) [x, y, rowHeight] = [0, y + rowHeight + GAP, 0];
    Object.assign(box, { x, y });
    x += box.width + GAP;
    rowHeight = Math.max(rowHeight, box.height);
  }
  return extent(boxes);
}

function inLayers(boxes, pairs, rankDir) {
  const scratch = cytoscape({
    headless: true,
    styleEnabled: true,
    style: [{ selector: "node", style: { width: "data(width)", height: "data(height)" } }],
    elements: [
      ...boxes.map(({ item, width, height }) => ({ data: { id: item.id, width, height } })),
      ...pairs.map(({ source, target }) => ({ data: { source: source.id, target: target.id } })),
    ],
  });
  scratch.layout({ name: "dagre", rankDir, nodeSep: GAP, edgeSep: 1, rankSep: 2.5 * GAP, fit: false }).run();
  for (const box of boxes) {
    const centre = scratch.$id(box.item.id).position();
    Object.assign(box, { x: centre.x - box.width / 2, y: centre.y - box.height / 2 });
  }
  scratch.destroy();
  const [left, top] = ["x", "y"].map((axis) => Math.min(...boxes.map((box) => box[axis])));
  for (const box of boxes) Object.assign(box, { x: box.x - left, y: box.y - top });
  return extent(boxes);
}

// Linked boxes go in layers, whichever way suits a screen better, and the others in rows below.
function arrange(boxes, pairs) {
  const ends = new Set(pairs.length > MAX_LAYERED_LINKS ? [] : pairs.flatMap((pair) => [pair.source, pair.target]));
  const linked = boxes.filter((box) => ends.has(box.item));
  let size = { width: 0, height: -GAP };
  if (linked.length) {
    const cost = ({ width, height }) => Math.max(width / 1.4, height);
    const across = cost(inLayers(linked, pairs, "LR"));
    size = inLayers(linked, pairs, "TB");
    if (across < cost(size)) size = inLayers(linked, pairs, "LR");
  }
  inRows(boxes.filter((box) => !ends.has(box.item)), size.height + GAP, size.width);
  return extent(boxes);
}

// The centre of every closed box. `pairsIn` has the links between each group's children.
function positions(childrenOf, pairsIn) {
  function measure(item) {
    if (!item.open) return { item, ...BOX };
    const boxes = childrenOf(item).map(measure);
    const { width, height } = arrange(boxes, pairsIn.get(item) ?? []);
    return { item, boxes, width: width + 2 * PADDING, height: height + 2 * PADDING + HEADING };
  }
  const centres = new Map();
  function place(box, x, y) {
    if (!box.boxes) centres.set(box.item, { x: x + box.width / 2, y: y + box.height / 2 });
    for (const inner of box.boxes ?? []) place(inner, x + PADDING + inner.x, y + PADDING + HEADING + inner.y);
  }
  place(measure(root), 0, 0);
  return centres;
}
