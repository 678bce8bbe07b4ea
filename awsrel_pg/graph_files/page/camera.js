// Panning and zooming. The camera moves only when the user asks, or to bring what they chose into view.
const MARGIN = 34;
const LEGIBLE_SCALE = 0.55;
const MAX_FIT_SCALE = 1.15;

const picture = d3.select("#picture");
const zoom = d3.zoom().scaleExtent([0.02, 3]).clickDistance(4);
zoom.on("zoom", ({ transform }) => byId("world").setAttribute("transform", transform));
picture.call(zoom).on("dblclick.zoom", null);

const stageSize = () => byId("stage").getBoundingClientRect();

// A camera is the point of the picture that is at the centre of the stage, and the scale.
function currentCamera() {
  const transform = d3.zoomTransform(picture.node());
  const [x, y] = transform.invert([stageSize().width / 2, stageSize().height / 2]);
  return { x, y, scale: transform.k };
}

function moveCamera({ x, y, scale }) {
  const { width, height } = stageSize();
  picture.call(
    zoom.transform,
    d3.zoomIdentity
      .translate(width / 2, height / 2)
      .scale(scale)
      .translate(-x, -y),
  );
}

function union(rectangles) {
  const [x, y] = [d3.min(rectangles, (one) => one.x), d3.min(rectangles, (one) => one.y)];
  return {
    x,
    y,
    width: d3.max(rectangles, (one) => one.x + one.width) - x,
    height: d3.max(rectangles, (one) => one.y + one.height) - y,
  };
}

function scaleToFit({ width, height }) {
  const stage = stageSize();
  return Math.max(0.02, Math.min((stage.width - MARGIN) / width, (stage.height - 2 * MARGIN) / height, MAX_FIT_SCALE));
}

const fit = (rectangle) => moveCamera({ ...centreOf(rectangle), scale: scaleToFit(rectangle) });

// Pans no further than it must. Of a rectangle that is too large, it shows the top left.
function panTo(rectangle, scale = currentCamera().scale) {
  const camera = currentCamera();
  const halfWidth = (stageSize().width - MARGIN) / 2 / scale;
  const halfHeight = (stageSize().height - 2 * MARGIN) / 2 / scale;
  moveCamera({
    x: Math.min(Math.max(camera.x, rectangle.x + rectangle.width - halfWidth), rectangle.x + halfWidth),
    y: Math.min(Math.max(camera.y, rectangle.y + rectangle.height - halfHeight), rectangle.y + halfHeight),
    scale,
  });
}

// Shows all of `wanted` if its labels stay legible, and otherwise as much as fits beside `needed`.
function bringIntoView(needed, wanted) {
  const all = union([needed, ...wanted]);
  const scale = Math.max(LEGIBLE_SCALE, Math.min(currentCamera().scale, scaleToFit(all)));
  panTo(all, scale);
  panTo(needed, scale);
}

function isOnScreen({ x, y, width, height }) {
  const transform = d3.zoomTransform(picture.node());
  const [[left, top], [right, bottom]] = [transform.apply([x, y]), transform.apply([x + width, y + height])];
  return right > 0 && bottom > 0 && left < stageSize().width && top < stageSize().height;
}
