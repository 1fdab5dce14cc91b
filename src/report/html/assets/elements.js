// The page's scripts are joined into one module, this one first. Dataset text only ever becomes text nodes;
// the page's security policy makes the browser refuse innerHTML and its like.

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const number = (count) => count.toLocaleString("en-US");
const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;

/** Children that are false, null or empty are left out. */
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

const element = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const shape = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function button(attributes, action, ...children) {
  const node = element("button", { type: "button", ...attributes }, ...children);
  node.addEventListener("click", action);
  return node;
}

/** Shows the first few items in `list`, and returns a button for the next ones. */
function paged(list, items, render, first, step) {
  let shown = 0;
  const more = button({ class: "more" }, () => show(step));
  function show(count) {
    list.append(...items.slice(shown, shown + count).map(render));
    shown += count;
    more.hidden = shown >= items.length;
    more.textContent = `Show ${number(Math.min(step, items.length - shown))} more`;
  }
  show(first);
  return more;
}

function fillLines(list, { items, more }) {
  filled(list, {}, [items.map((line) => element("li", {}, line))]);
  if (more > 0) list.append(element("li", {}, `and ${number(more)} more`));
}

async function copyCommand() {
  // Selected, it can be copied by hand where the browser keeps the clipboard shut.
  getSelection().selectAllChildren(byId("command"));
  try {
    await navigator.clipboard.writeText(byId("command").textContent);
    byId("copy").textContent = "Copied";
  } catch {
    byId("copy").textContent = "Selected";
  }
}

byId("no-script").remove();
byId("copy").hidden = false;
byId("copy").addEventListener("click", copyCommand);
fillLines(byId("datasets"), report.datasets);
fillLines(byId("remarks"), report.remarks);
