
// What the datasets hold: box sizes against anchors, class balance, keypoint coverage.

const percent = (part, whole) => `${whole ? ((100 * part) / whole).toFixed(1) : "0.0"}%`;

const panel = (id, title, caption, ...children) =>
  element("div", { id, class: "panel" }, element("h3", {}, title), caption && element("p", { class: "aside" }, caption), ...children);

/** A bar is measured against its item's `of` where it has one, and else against the longest. */
function barPanel(id, title, caption, { items, more }, total = sum(items.map(({ count }) => count))) {
  if (items.length === 0 || total === 0) return null;
  const longest = Math.max(...items.map(({ count }) => count));
  const row = ({ name, count, of }) =>
    element(
      "tr",
      { class: count === 0 ? "none" : "" },
      element("th", { scope: "row" }, name),
      element("td", { class: "track" }, count > 0 && element("i", { style: `width:${percent(count, of ?? longest)}` })),
      element("td", {}, number(count)),
      element("td", { class: "share" }, percent(count, of ?? total)),
    );
  const body = element("tbody", {});
  const next = paged(body, items, row, 20, 200);
  const rest = more > 0 && element("p", { class: "aside" }, `${number(more)} more are in dsvalidate stats --format json.`);
  return panel(id, title, caption, element("table", { class: "bars" }, body), next, rest);
}

function splitPanel({ items }) {
  if (items.length === 0) return null;
  const row = (tag, name, ...cells) => element("tr", {}, element("th", {}, name), cells.map((text) => element(tag, {}, text)));
  const rows = items.map(({ name, images, empty, objects }) =>
    row("td", name || "(no split)", ...[images, empty, objects].map(number)),
  );
  return panel("splits", "Splits", "", element("table", { class: "splits" }, row("th", "", "images", "empty", "objects"), rows));
}

const PLOT = { left: 52, top: 8, side: 360, width: 432, height: 412 };

/** Where a share of the image's side lies on an axis, from 0 to PLOT.side. */
const along = (share, octaves) => PLOT.side * (1 + Math.log2(share) / octaves);

function cellSquare(cell, side, attributes, ...children) {
  const step = PLOT.side / side;
  const [x, y] = [step * (cell % side), PLOT.side - step * (Math.floor(cell / side) + 1)];
  return shape("rect", { x, y, width: step, height: step, ...attributes }, ...children);
}

function axes(octaves) {
  const ticks = [0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1].flatMap((share) => {
    const [x, label] = [along(share, octaves), `${100 * share}%`];
    const y = PLOT.side - x;
    return [
      shape("path", { class: "tick", d: `M${x} 0V${PLOT.side}M0 ${y}H${PLOT.side}` }),
      shape("text", { x, y: PLOT.side + 16, "text-anchor": "middle" }, label),
      shape("text", { x: -5, y: y + 4, "text-anchor": "end" }, label),
    ];
  });
  const middle = PLOT.side / 2;
  return [
    ...ticks,
    shape("rect", { class: "tick", width: PLOT.side, height: PLOT.side }),
    shape("text", { x: middle, y: PLOT.side + 36, "text-anchor": "middle" }, "box width, as a share of the image's"),
    shape("text", { transform: `translate(-41 ${middle}) rotate(-90)`, "text-anchor": "middle" }, "box height"),
  ];
}

function anchorMarks({ items }, octaves) {
  const onPlot = (share) => Math.min(Math.max(along(share, octaves), 0), PLOT.side);
  return items.map(([width, height]) =>
    shape("path", { class: "anchor", d: `M${onPlot(width)} ${PLOT.side - onPlot(height) - 4.5}l4.5 4.5-4.5 4.5-4.5-4.5z` }),
  );
}

function boxDots({ grid, side }) {
  const most = Math.log1p(Math.max(...grid));
  return grid.map((count, cell) => {
    const attributes = { class: "boxes", rx: 3, opacity: 0.3 + (0.7 * Math.log1p(count)) / most };
    return count > 0 && cellSquare(cell, side, attributes, shape("title", {}, counted(count, "box", "boxes")));
  });
}

function legend(anchors) {
  const key = (kind, text) => element("li", {}, element("i", { class: `key ${kind}` }), text);
  return element(
    "ul",
    { class: "legend" },
    key("boxes", "boxes: the stronger, the more"),
    anchors && [
      key("anchor", "an anchor's size"),
      anchors.matchedIou > anchors.minIou && key("reach-1", `best IoU mostly under the matcher's ${+anchors.matchedIou.toFixed(3)}`),
      key("reach-0", `mostly under ${anchors.minIou}: box-no-anchor`),
    ],
  );
}

function shapeCaption({ grid, invalid, anchors }) {
  const left = invalid > 0 ? `, without ${number(invalid)} invalid` : "";
  const boxes = `${counted(sum(grid), "box", "boxes")}${left}.`;
  if (!anchors) return `${boxes} Name a model with --model or --pipeline to see its anchors.`;
  const size = anchors.image ? ` on ${anchors.image.join("x")} images` : "";
  return `${boxes} Anchors of ${anchors.model}${size}${anchors.assumed ? ", assumed because no model was named" : ""}.`;
}

function shapePanel(boxes) {
  const { grid, side, octaves, anchors } = boxes;
  if (sum(grid) === 0) return null;
  const unmatched = anchors?.reach.map((reach, cell) => reach < 2 && cellSquare(cell, side, { class: `reach-${reach}` }));
  const plot = shape(
    "svg",
    { viewBox: `${-PLOT.left} ${-PLOT.top} ${PLOT.width} ${PLOT.height}`, role: "img", "aria-label": "Box width against height" },
    unmatched,
    axes(octaves),
    boxDots(boxes),
    anchors && anchorMarks(anchors.shapes, octaves),
  );
  return panel("shapes", "Box width against height", shapeCaption(boxes), plot, legend(anchors));
}

const { statistics } = report;
filled(byId("charts"), {}, [
  shapePanel(statistics.boxes),
  barPanel("parts", "Keypoint coverage", "The share of objects in which each point is labelled.", statistics.parts, 1),
  barPanel("classes", "Class balance", "Objects of each class.", statistics.classes, statistics.objects),
  splitPanel(statistics.splits),
  barPanel("crowding", "Objects per image", "Images by their number of objects.", statistics.objectsPerImage),
  barPanel("sizes", "Box size", "The side of a square of the same area.", statistics.boxes.byPixels),
  barPanel("ratios", "Box shape", "Width to height, in pixels.", statistics.boxes.byShape),
]);
if (!byId("charts").firstChild) byId("charts").append("No image could be read.");
