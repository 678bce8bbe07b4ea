// Draws the current view as SVG. Names reach the page only as text nodes, here and in the panels.
const LINE_COLOUR = "#6b7788";
const LIT_COLOUR = "#1d5fd6";
const ARROW_LENGTH = 7;
const NOT_IN_XML = /[\0-\b\v\f\x0e-\x1f\ufffe\uffff]/g; // A saved image could not hold these.

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(
    ...children.filter(Boolean).map((child) => (child instanceof Node ? child : child.replace(NOT_IN_XML, "\ufffd"))),
  );
  return made;
}

const classes = (flags) =>
  Object.keys(flags)
    .filter((name) => flags[name])
    .join(" ");
const textShape = (text, font, x, y, width) => shape("text", { class: font, x, y }, shortened(text, font, width));

// A small label that sits on a box's border, with its right end at `right`.
function pillShape(kind, text, right, middle, color = "inherit") {
  const width = textWidth(text, "pill") + 12;
  return shape(
    "g",
    { class: `pill ${kind}`, color },
    shape("rect", { x: right - width, y: middle - 7, width, height: 14, rx: 7 }),
    shape("text", { x: right - width / 2, y: middle + 3.5 }, text),
  );
}

function toggleShape(group, x, y) {
  const isOpen = view.open.has(group.id);
  const label = `${isOpen ? "Close" : "Open"} ${group.label}`;
  return shape(
    "g",
    {
      class: "toggle",
      transform: `translate(${x} ${y})`,
      "data-toggle": group.id,
      role: "button",
      tabindex: 0,
      "aria-label": label,
    },
    shape("title", {}, label),
    shape("rect", { width: 20, height: 20, rx: 5 }),
    shape("path", { d: isOpen ? "M5 10h10" : "M5 10h10M10 5v10" }),
  );
}

function groupCaption(group) {
  const [shown, all] = [group.members.filter(isShown).length, group.members.length];
  // A page that holds a part of the graph must not seem to say how large a whole account is.
  if (shown === all)
    return graph.isPartial && isPlace(group) ? `${number(all)} in this page` : counted(all, "resource");
  return `${number(shown)} of ${number(all)} shown`;
}

// What a box's lower border warns of: targets with no row, and links that leave the page.
function warningText(item) {
  const missing = membersOf(item).filter(isShown).filter(isMissing).length;
  const outside = outsideCount(item, "referrers") + outsideCount(item, "targets");
  const parts = [
    missing && (item.children ? `${number(missing)} with no row` : "no row"),
    hasLinksOutside(item) && `+${number(outside)}${item.outside.uncounted ? " or more" : ""}`,
  ];
  return parts.filter(Boolean).join(" · ");
}

function itemAttributes(item, { x, y }, flags) {
  return {
    class: classes({ ...flags, selected: item.id === view.selected }),
    transform: `translate(${x} ${y})`,
    color: colourOf(item),
    "data-item": item.id,
    role: "button",
    tabindex: 0,
  };
}

function boxShape(item, { isFaded }) {
  const { width, height, ...corner } = view.layout.rectangles.get(item.id);
  const caption = item.children ? groupCaption(item) : item.caption;
  const room = width - (item.children ? 42 : 20);
  const missing = membersOf(item).every(isMissing);
  const rows = [caption, ...view.layout.extraRows.get(item.id)].filter(Boolean);
  const warned = warningText(item);
  const box = shape(
    "g",
    itemAttributes(item, corner, {
      box: true,
      missing,
      "out-of-scope": membersOf(item).every(isOutOfScope),
      faded: isFaded,
    }),
    shape("title", {}, [item.label, caption, placeOf(item)].filter(Boolean).join("\n")),
    item.children && shape("rect", { class: "behind", x: 5, y: 3, width: width - 10, height, rx: 7 }),
    shape("rect", { class: "body", width, height, rx: 7 }),
    shape("rect", { class: "tint", width, height, rx: 7 }),
    textShape(item.label, "name", 10, rows.length ? 21 : height / 2 + 4, room),
    ...rows.map((row, at) => textShape(row, "caption", 10, 21 + (at + 1) * ROW_HEIGHT, at ? width - 20 : room)),
    item.status && pillShape("status", graph.statuses[item.status].words, width - 8, -1, statusColour(item.status)),
    warned && pillShape("outside", warned, width - 8, height + 1),
  );
  return item.children ? [box, toggleShape(item, corner.x + width - 28, corner.y + 13)] : [box];
}

function frameShape(group) {
  const attributes = { class: `frame ${isPlace(group) ? group.kind : "tinted"}`, color: colourOf(group), rx: 10 };
  return shape("rect", { ...view.layout.rectangles.get(group.id), ...attributes });
}

function headingShape(group) {
  const { width, ...corner } = view.layout.rectangles.get(group.id);
  const nameWidth = Math.min(textWidth(group.label, "name"), width - 46);
  const caption = [groupCaption(group), graph.statuses[group.status]?.words].filter(Boolean).join(" · ");
  const hasRoom = nameWidth + textWidth(caption, "caption") + 54 <= width;
  const heading = shape(
    "g",
    itemAttributes(group, corner, { heading: true }),
    shape("title", {}, `${group.label}\n${caption}`),
    shape("rect", { class: "body", width, height: HEADING_HEIGHT, rx: 10 }),
    textShape(group.label, "name", 36, 21, nameWidth),
    hasRoom && shape("text", { class: "caption", x: nameWidth + 45, y: 21 }, caption),
  );
  return [heading, toggleShape(group, corner.x + 8, corner.y + 6)];
}

const centreOf = ({ x, y, width, height }) => ({ x: x + width / 2, y: y + height / 2 });

// Where the way from a rectangle's centre to a point outside it crosses its border.
function borderPoint(rectangle, towards) {
  const centre = centreOf(rectangle);
  const [dx, dy] = [towards.x - centre.x, towards.y - centre.y];
  const share = Math.min(rectangle.width / 2 / Math.abs(dx), rectangle.height / 2 / Math.abs(dy));
  return { x: centre.x + dx * share, y: centre.y + dy * share };
}

// A line that ELK did not route is an arc, so that it does not seem to end at each box of a row that it passes.
function arcPoints(line) {
  const [from, to] = [line.source, line.target].map((end) => view.layout.rectangles.get(end.id));
  const [start, end] = [borderPoint(from, centreOf(to)), borderPoint(to, centreOf(from))];
  const bend = 0.16;
  const control = {
    x: (start.x + end.x) / 2 + (end.y - start.y) * bend,
    y: (start.y + end.y) / 2 - (end.x - start.x) * bend,
  };
  return [start, control, end];
}

// A path through the points, with each corner rounded by up to `radius`.
function roundedPath(points, radius) {
  function near(corner, other) {
    const share = Math.min(0.5, radius / Math.hypot(other.x - corner.x, other.y - corner.y));
    return `${corner.x + (other.x - corner.x) * share} ${corner.y + (other.y - corner.y) * share}`;
  }
  const corners = points
    .slice(1, -1)
    .map((corner, at) => `L${near(corner, points[at])}Q${corner.x} ${corner.y} ${near(corner, points[at + 2])}`);
  return `M${points[0].x} ${points[0].y}${corners.join("")}L${points.at(-1).x} ${points.at(-1).y}`;
}

function arrowhead(tip, from) {
  const degrees = (Math.atan2(tip.y - from.y, tip.x - from.x) * 180) / Math.PI;
  return shape("path", {
    class: "head",
    d: `M1 0L${-ARROW_LENGTH - 1} -4.5v9z`,
    transform: `translate(${tip.x} ${tip.y}) rotate(${degrees})`,
  });
}

function labelShape(text, { x, y, width, height }) {
  const rows = labelRows(text).map((row, at) =>
    shape("text", { x: x + width / 2, y: y + (at + 1) * LABEL_ROW_HEIGHT - 1 }, row),
  );
  return shape("g", {}, shape("rect", { x, y, width, height, rx: 5 }), ...rows);
}

// A line's path, and the points that give its arrowheads their places and directions: the first two and the last two.
function courseOf(line, route) {
  if (!route) {
    const [start, control, end] = arcPoints(line);
    return { d: `M${start.x} ${start.y}Q${control.x} ${control.y} ${end.x} ${end.y}`, points: [start, control, end] };
  }
  // A filter can hide the link that gave the line its direction when it was routed.
  const points = route.sourceId === line.source.id ? route.points : route.points.toReversed();
  if (!route.isCurved) return { d: roundedPath(points, 14), points };
  const level = (end, next) => ({ x: end.x + Math.sign(next.x - end.x) * ARROW_LENGTH, y: end.y });
  const [start, end] = [points[0], points.at(-1)];
  const smooth = [start, level(start, points[1]), ...points.slice(1, -1), level(end, points.at(-2)), end];
  return {
    d: d3
      .line(
        (point) => point.x,
        (point) => point.y,
      )
      .curve(d3.curveBumpX)(smooth),
    points: smooth,
  };
}

function lineShape(line, { isLit = false, isFaded = false }) {
  const route = view.layout.routes.get(line.id);
  const { d, points } = courseOf(line, route);
  const status = worstStatus(line.links);
  const width = Math.min(3.5, 1.2 + Math.log10(byPair(line.links).length)) + (isLit ? 0.5 : 0);
  return shape(
    "g",
    {
      class: classes({
        line: true,
        faint: !route && !view.crossAccountOnly,
        mention: line.links.every(isMention),
        lit: isLit,
        faded: isFaded,
      }),
      color: status ? statusColour(status) : isLit ? LIT_COLOUR : LINE_COLOUR,
      "data-line": line.id,
    },
    shape("title", {}, `${counted(line.links.length, "link")} between ${line.source.label} and ${line.target.label}`),
    shape("path", { class: "target", d }),
    shape("path", { class: "stroke", d, "stroke-width": width }),
    line.forward.length && arrowhead(points.at(-1), points.at(-2)),
    line.backward.length && arrowhead(points[0], points[1]),
    route?.label && labelShape(lineLabel(view.tree, line), route.label),
  );
}

// Links between accounts are few, so when only they are shown, each is drawn between the boxes at its ends.
function shownLines() {
  const shown = view.tree.links.filter(isLinkShown);
  if (view.crossAccountOnly) return linesOf(view.tree, view.open, shown, betweenBoxes);
  return standingLines(view.tree, view.open, shown);
}

// The lines from an item to each box that it is linked with. No link to anything outside the item is left out.
function linesFrom(item) {
  const members = new Set(membersOf(item));
  const leaving = view.tree.links.filter(
    (link) => members.has(link.source) !== members.has(link.target) && isLinkShown(link),
  );
  const endsOf = (from, to) => [from, to].map((items) => (items.includes(item) ? item : items.at(-1)));
  return linesOf(view.tree, view.open, leaving, endsOf);
}

// The lines that a selected item or line lights up, by id. In an answer, a resource lights up the whole way to it.
function litLines() {
  const item = view.tree.items.get(view.selected);
  if (item) {
    const route = graph.isAnswer && !view.around && !item.children ? routeTo(item).filter(isLinkShown) : [];
    return new Map([...linesOf(view.tree, view.open, route, betweenBoxes), ...linesFrom(item)]);
  }
  const [one, other] = view.selected.split("~").map((id) => view.tree.items.get(id));
  if (!one || !other) return new Map();
  const line = shownLines().get(view.selected) ?? linesFrom(one).get(view.selected);
  return new Map(line ? [[line.id, line]] : []);
}

function drawPicture() {
  const lit = view.lit;
  const linked = new Set([...lit.values()].flatMap((line) => [line.source, line.target]));
  const fades = lit.size > 0;
  const [frames, boxes] = [[], []];
  (function visit(group, isInsideLinked) {
    for (const item of group.children.filter((child) => membersOf(child).some(isShown))) {
      const isLinked = isInsideLinked || linked.has(item);
      if (view.open.has(item.id)) {
        frames.push(frameShape(item));
        boxes.push(...headingShape(item));
        visit(item, isLinked);
      } else {
        boxes.push(...boxShape(item, { isFaded: fades && !isLinked }));
      }
    }
  })(view.tree.root, false);

  const standing = [...shownLines().values()];
  const unlit = standing.filter((line) => !lit.has(line.id)).map((line) => lineShape(line, { isFaded: fades }));
  const litShapes = [...lit.values()].map((line) => lineShape(line, { isLit: true }));
  // A strong line that passed under a box would seem to start at it. So it is drawn again on top, where it takes no clicks.
  const strong = [...(view.crossAccountOnly ? unlit : []), ...litShapes];
  const over = shape("g", { class: "preview" }, ...strong.map((made) => made.cloneNode(true)));
  byId("world").replaceChildren(
    ...frames,
    ...unlit,
    ...litShapes,
    ...boxes,
    over,
    shape("g", { id: "pointed", class: "preview" }),
  );
}

// Shows the lines of the box under the pointer.
function previewLines(item) {
  const lines = item && !view.open.has(item.id) ? [...linesFrom(item).values()] : [];
  byId("pointed")?.replaceChildren(...lines.map((line) => lineShape(line, { isLit: true })));
}
