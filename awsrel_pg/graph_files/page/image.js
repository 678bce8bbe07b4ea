// Saves the picture as an image. An image travels without the page, so it carries the title, notes and legend.
const MAX_PNG_SIDE = 8000;

function pictureAsSvg() {
  const width = Math.ceil(Math.max(view.layout.bounds.width, 720) + 32);
  const paragraphs = [
    `${byId("summary").textContent} ${byId("synced").textContent}`,
    ...graph.notes,
    ...omissions().map(([text]) => text),
    ...legendKeys().map(([, sample, meaning]) => sample + meaning),
  ];
  const rows = paragraphs.flatMap((paragraph) => wrapped(paragraph, "caption", width - 32));
  const top = 48 + rows.length * ROW_HEIGHT;
  const height = Math.ceil(top + view.layout.bounds.height + 16);
  const world = byId("world").cloneNode(true);
  world.setAttribute("transform", `translate(16 ${top})`);
  const image = shape(
    "svg",
    { width, height, viewBox: `0 0 ${width} ${height}` },
    shape("style", {}, byId("picture-style").textContent),
    shape("rect", { width, height, fill: "#fff" }),
    textShape(graph.title, "title", 16, 30, width - 32),
    ...rows.map((row, at) => shape("text", { class: "caption", x: 16, y: 50 + at * ROW_HEIGHT }, row)),
    world,
  );
  return { text: new XMLSerializer().serializeToString(image), width, height };
}

function download(blob, suffix) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: `${graph.title.replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 80)}.${suffix}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

const saveSvg = () => download(new Blob([pictureAsSvg().text], { type: "image/svg+xml" }), "svg");

async function savePng() {
  const { text, width, height } = pictureAsSvg();
  const image = element("img", { src: `data:image/svg+xml,${encodeURIComponent(text)}` });
  await image.decode();
  const scale = Math.min(2, MAX_PNG_SIDE / Math.max(width, height));
  const canvas = element("canvas", { width: width * scale, height: height * scale });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  canvas.toBlob((blob) => download(blob, "png"));
}
