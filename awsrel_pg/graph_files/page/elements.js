// The pieces of HTML that the panel, the search results and the notices share.
const FIRST_ENTRIES = 40;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter(Boolean));
  return made;
}

const quiet = (text) => element("div", { className: "quiet" }, text);
const warning = (...parts) => element("p", { className: "warning" }, ...parts);
const button = (text, onclick) => element("button", { onclick }, text);
const linkButton = (text, onclick) => element("button", { className: "link", onclick }, text);
const swatch = (colour) => element("span", { className: "swatch", style: `--colour: ${colour}` });
const mark = (text, colour) => element("span", { className: "mark", style: `--colour: ${colour}` }, text);
const statusMark = (status) => status && mark(graph.statuses[status].words, statusColour(status));
const marksOf = (item) => [statusMark(item.status), item.missing && mark("no row", "#8a5a00")];

// An item's type and place. A line breaks between these parts, not inside a region's name.
function description(item) {
  const missing = item.members?.filter(isMissing).length;
  const parts = item.children
    ? [groupCaption(item), missing && `${number(missing)} with no row`]
    : [item.caption, ...placeParts(item)];
  const spans = parts.filter(Boolean).map((part) => element("span", { className: "part" }, part));
  return quiet(spans.flatMap((span, at) => (at ? [" · ", span] : [span])));
}

// An item in a list: its name, which leads to it, and then its type and place.
function entry(item, ...more) {
  return element(
    "li",
    { className: item.missing ? "entry missing" : "entry" },
    swatch(colourOf(item)),
    linkButton(item.label, () => goTo(item)),
    marksOf(item),
    description(item),
    ...more,
  );
}

// A long list starts short, with a button for the rest.
function list(values, entryOf) {
  const made = element(
    "ul",
    {},
    values.slice(0, FIRST_ENTRIES).map((value) => entryOf(value)),
  );
  if (values.length > FIRST_ENTRIES) {
    const more = element(
      "li",
      {},
      button(`Show all ${number(values.length)}`, () => {
        for (const value of values.slice(FIRST_ENTRIES)) made.append(entryOf(value));
        more.nextSibling.querySelector("button").focus();
        more.remove();
      }),
    );
    made.append(more);
  }
  return made;
}

// Browsers have no clipboard for a page that is served over plain HTTP, so there the text is shown to copy by hand.
async function copy(text, pressed) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    prompt("Copy this:", text);
    return;
  }
  pressed.dataset.label ??= pressed.textContent;
  pressed.textContent = "Copied";
  setTimeout(() => (pressed.textContent = pressed.dataset.label), 1200);
}
