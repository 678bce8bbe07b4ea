// Where each box goes. Every open group is laid out alone, innermost first, so groups never overlap.
cytoscape.use(cytoscapeDagre);

const BOX = { width: 158, height: 40 };
const GAP = 14;
const PADDING = 14;
const HEADING = 22;
const MAX_LAYERED_LINKS = 150;

// Each function takes boxes that have a size, gives them a corner, and returns the size of them all.
function extent(boxes) {
  return {
    width: Math.max(0, ...boxes.map((box) => box.x + box.width)),
    height: Math.max(0, ...boxes.map((box) => box.y + box.height)),
  };
}

// How far a screen must zoom out to hold something of this size.
const cost = ({ width, height }) => Math.max(width / 1.45, height);

// Puts each box in the highest free corner, trying several widths.
function packed(boxes) {
  const gap = 2.4 * GAP;
  const apart = (a, b) => a.x >= b.x + b.width + gap - 1 || a.y >= b.y + b.height + gap - 1;
  function within(width) {
    const corners = [{ x: 0, y: 0 }];
    boxes.forEach((box, count) => {
      const placed = boxes.slice(0, count);
      corners.sort((a, b) => a.y - b.y || a.x - b.x);
      const isFree = (spot) => placed.every((other) => apart(spot, other) || apart(other, spot));
      Object.assign(box, corners.find((at) => (!at.x || at.x + box.width <= width) && isFree({ ...box, ...at })));
      const below = box.y + box.height + gap;
      corners.push({ x: box.x + box.width + gap, y: box.y }, { x: box.x, y: below }, { x: 0, y: below });
    });
    return extent(boxes);
  }
  const widest = Math.max(0, ...boxes.map((box) => box.width));
  const widths = Array.from({ length: 9 }, (_, more) => widest + more * (BOX.width + gap) + 1);
  const costs = widths.map((width) => cost(within(width)));
  return within(widths[costs.indexOf(Math.min(...costs))]);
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

// Layers show the links best, but only while they leave the labels legible. Otherwise the boxes are packed.
function arrange(boxes, pairs) {
  boxes.sort((a, b) => b.width * b.height - a.width * a.height);
  const tight = cost(packed(boxes));
  if (pairs.length && pairs.length <= MAX_LAYERED_LINKS) {
    const [best] = ["TB", "LR"].map((way) => [cost(inLayers(boxes, pairs, way)), way]).sort((a, b) => a[0] - b[0]);
    if (best[0] <= (isSmall ? Math.max(2 * tight, 600) : 1.15 * tight)) return inLayers(boxes, pairs, best[1]);
  }
  return packed(boxes);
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
