// Asks ELK where the boxes and lines go. Filters play no part here, so that changing one moves nothing.
const elk = new ELK();

const BOX_WIDTH = 180;
const ROW_HEIGHT = 16;
const HEADING_HEIGHT = 32;
const LABEL_WIDTH = 124;
const LABEL_ROW_HEIGHT = 14;
const MAX_LAYERED_PLACES = 8;
const MAX_UNWRAPPED_CHAIN = 4;
const MAX_ROOMY_FLOW = 32;
const MAX_LABELLED_DEPTH = 3;

const ruler = document.createElement("canvas").getContext("2d");

// The fonts of picture.css.
const FONTS = { title: "600 18px", name: "600 14px", caption: "12px", pill: "600 11px" };
const FONT_FAMILY = getComputedStyle(document.body).fontFamily;

function textWidth(text, font) {
  ruler.font = `${FONTS[font]} ${FONT_FAMILY}`;
  return ruler.measureText(text).width;
}

// Cuts out the middle of a text that is too wide, because names often differ only at their ends.
function shortened(text, font, width) {
  if (textWidth(text, font) <= width) return text;
  const letters = [...text];
  const start = (kept) => letters.slice(0, Math.ceil(kept * 0.6)).join("");
  const end = (kept) => letters.slice(letters.length - Math.floor(kept * 0.4)).join("");
  const cut = (kept) => `${start(kept)}…${end(kept)}`;
  let kept = Math.min(letters.length - 1, Math.floor(width / 4));
  while (kept > 1 && textWidth(cut(kept), font) > width) kept -= 1;
  return cut(kept);
}

// Breaks a text into rows: after a space or a field's dot if that is enough, and otherwise inside a long name.
function wrapped(text, font, width) {
  const words = text
    .split(/(?<= )|(?<=\.)(?=\D)/)
    .flatMap((word) => (textWidth(word, font) > width ? word.split(/(?<=[_/-])|(?<=[a-z])(?=[A-Z])/) : word));
  const rows = [];
  for (const word of words) {
    if (rows.length && textWidth(rows.at(-1) + word, font) <= width) rows[rows.length - 1] += word;
    else rows.push(shortened(word, font, width));
  }
  return rows;
}

// The end of a long field says the most, and the start of a long sentence.
function labelRows(text) {
  const rows = wrapped(text, "caption", LABEL_WIDTH);
  if (rows.length <= 3) return rows;
  return text.includes(" ") ? [rows[0], rows[1], `${rows[2]}…`] : [`…${rows.at(-2)}`, rows.at(-1)];
}

// A flow has no frames for places, so a box names its account and region, unless they are those of the first box.
function placeRow(tree, item) {
  if (tree.style !== "flow") return "";
  const [first] = tree.root.children;
  function part(name, nameOf) {
    const values = distinct(
      membersOf(item)
        .map((member) => member[name])
        .filter(Boolean),
    );
    if (values.length > 1) return counted(values.length, name);
    return (item === first || values[0] !== first[name]) && nameOf(values[0]);
  }
  const parts = [
    part("account", (account) => graph.accountNames[account] ?? account),
    part("region", (region) => region),
  ];
  return parts.filter(Boolean).join(" · ");
}

// The boxes that show the reason for the one line into them, in place of a label on it. Labels would make a deep answer
// too wide to read, and the reason for reaching a setting, such as a route, is what that setting does.
function reasonsInBoxes(tree, open, lines) {
  const isDeep = graph.isAnswer && tree.depth > MAX_LABELLED_DEPTH && !isChain(tree, lines);
  const takesReason = (item) => (item.children ? isDeep && !open.has(item.id) : isDeep || !item.table);
  const only = d3.groups(lines, (line) => line.target).filter(([item, into]) => into.length === 1 && takesReason(item));
  return new Map(only.map(([item, [line]]) => [item, lineLabel(tree, line)]));
}

function isChain(tree, lines) {
  const eachOnce = (end) => distinct(lines.map((line) => line[end])).length === lines.length;
  return lines.length === tree.root.children.length - 1 && eachOnce("source") && eachOnce("target");
}

function reasonRows(text) {
  if (text.includes(" ")) return wrapped(text, "caption", BOX_WIDTH - 20); // It is a phrase, not a field.
  let parts = text.split(".");
  while (parts.length > 1 && textWidth(`via ${parts.join(".")}`, "caption") > BOX_WIDTH - 20) parts = parts.slice(1);
  return [`via ${parts.join(".")}`];
}

const LAYERED = {
  "elk.algorithm": "layered",
  "elk.direction": "RIGHT",
  "elk.spacing.nodeNode": 18,
  "elk.spacing.edgeNode": 12,
  "elk.spacing.edgeEdge": 7,
  "elk.spacing.componentComponent": 26,
  "elk.layered.spacing.nodeNodeBetweenLayers": 26,
  "elk.layered.spacing.edgeNodeBetweenLayers": 18,
  "elk.layered.spacing.edgeEdgeBetweenLayers": 7,
  "elk.layered.nodePlacement.bk.fixedAlignment": "BALANCED",
};
const FLOW = {
  ...LAYERED,
  "elk.edgeRouting": "POLYLINE",
  "elk.layered.spacing.nodeNodeBetweenLayers": 30,
  "elk.spacing.nodeNode": 20,
  "elk.layered.considerModelOrder.strategy": "NODES_AND_EDGES",
  "elk.layered.layering.strategy": "LONGEST_PATH_SOURCE",
  "elk.separateConnectedComponents": false,
};
// Straight lines cost height. Without them, a flow is no taller than its longest column.
const TIGHT_FLOW = {
  ...FLOW,
  "elk.layered.nodePlacement.strategy": "SIMPLE",
  "elk.layered.spacing.nodeNodeBetweenLayers": 44,
};
const LONG_CHAIN = {
  ...LAYERED,
  "elk.layered.wrapping.strategy": "MULTI_EDGE",
  "elk.aspectRatio": 3.2,
  "elk.spacing.edgeNode": 30,
  "elk.layered.spacing.nodeNodeBetweenLayers": 40,
};
const PACKED = { "elk.algorithm": "rectpacking", "elk.spacing.nodeNode": 20, "elk.aspectRatio": 1.5 };

function arrangement(tree, group, lines) {
  const isRoot = group === tree.root;
  if (tree.style === "small map") return { ...LAYERED, "elk.hierarchyHandling": "INCLUDE_CHILDREN" };
  if (tree.style === "flow" && isRoot) {
    if (isChain(tree, lines) && group.children.length > MAX_UNWRAPPED_CHAIN) return LONG_CHAIN;
    return group.children.length > MAX_ROOMY_FLOW ? TIGHT_FLOW : FLOW;
  }
  if (tree.style === "flow") return { ...PACKED, "elk.aspectRatio": 0.8 };
  // Among many boxes that are densely linked, layers would be too wide to read.
  if (!group.children.every(isPlace)) return PACKED;
  if (group.children.length > MAX_LAYERED_PLACES) return { ...PACKED, "elk.spacing.nodeNode": 48 };
  return isRoot ? { ...LAYERED, "elk.direction": "DOWN", "elk.layered.spacing.nodeNodeBetweenLayers": 14 } : LAYERED;
}

function elkEdge(line, text) {
  const rows = text ? labelRows(text) : [];
  const label = {
    text,
    width: d3.max(rows, (row) => textWidth(row, "caption")) + 8,
    height: rows.length * LABEL_ROW_HEIGHT + 4,
    layoutOptions: { "elk.edgeLabels.inline": true },
  };
  return { id: line.id, sources: [line.source.id], targets: [line.target.id], labels: text ? [label] : [] };
}

// Returns, by id, each visible item's rectangle, the rows of text below each box's caption, and each routed line.
async function layOut(tree, open) {
  const lines = [...standingLines(tree, open, tree.links).values()];
  const linesIn = d3.group(lines, (line) => (tree.style === "small map" ? tree.root : tree.parents.get(line.source)));
  const reasons = reasonsInBoxes(tree, open, linesIn.get(tree.root) ?? []);
  const extraRows = new Map();

  function elkNode(item) {
    if (item !== tree.root && !open.has(item.id)) {
      const rows = [placeRow(tree, item), ...(reasons.has(item) ? reasonRows(reasons.get(item)) : [])].filter(Boolean);
      extraRows.set(item.id, rows);
      return {
        id: item.id,
        width: BOX_WIDTH,
        height: 16 + ROW_HEIGHT * Math.max(2, rows.length + (item.caption === "" ? 1 : 2)),
      };
    }
    const ownLines = linesIn.get(item) ?? [];
    const options = arrangement(tree, item, ownLines);
    return {
      id: item.id || "root",
      layoutOptions: { ...options, "elk.padding": `[top=${HEADING_HEIGHT + 10},left=14,bottom=16,right=16]` },
      children: item.children.map(elkNode),
      edges:
        options["elk.algorithm"] === "layered"
          ? ownLines.map((line) => elkEdge(line, reasons.has(line.target) ? "" : lineLabel(tree, line)))
          : [],
    };
  }
  const input = elkNode(tree.root);
  Object.assign(input.layoutOptions, {
    "elk.padding": "[top=12,left=8,bottom=8,right=8]",
    "elk.json.shapeCoords": "ROOT",
    "elk.json.edgeCoords": "ROOT",
  });
  const output = await elk.layout(input);

  const layout = {
    bounds: { x: 0, y: 0, width: output.width, height: output.height },
    rectangles: new Map(),
    extraRows,
    routes: new Map(),
  };
  (function collect(node) {
    const isCurved = node === output && input.layoutOptions["elk.edgeRouting"] === "POLYLINE";
    for (const {
      id,
      sources,
      sections: [section],
      labels,
    } of node.edges ?? []) {
      const points = [section.startPoint, ...(section.bendPoints ?? []), section.endPoint];
      layout.routes.set(id, { sourceId: sources[0], points, isCurved, label: labels[0] });
    }
    for (const child of node.children ?? []) {
      layout.rectangles.set(child.id, { x: child.x, y: child.y, width: child.width, height: child.height });
      collect(child);
    }
  })(output);
  return layout;
}
