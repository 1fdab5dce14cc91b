
// The findings, by rule, and their filters.

const SEVERITIES = ["note", "warning", "error"];
const EFFECTS = { "nan-loss": "NaN loss", crash: "Crash", "silently-wrong": "Silently wrong", advice: "Advice" };

const filter = { rule: byId("rule"), subject: byId("subject"), severity: byId("severity") };

/** By severity: how many of a rule's findings pass the filters, listed here or not. */
function countsOf(rule) {
  const subject = filter.subject.value;
  const tallies = subject ? rule.subjects.filter(({ name }) => name === subject) : [rule];
  return SEVERITIES.map((name, level) =>
    ["", name].includes(filter.severity.value) ? sum(tallies.map(({ counts }) => counts[level])) : 0,
  );
}

const passes = (example) =>
  ["", example.subject].includes(filter.subject.value) &&
  ["", SEVERITIES[example.severity]].includes(filter.severity.value);

const worstOf = (counts) => SEVERITIES[counts.findLastIndex((count) => count > 0)];

function picture(jpeg, caption) {
  const image = element("img", { src: `data:image/jpeg;base64,${jpeg}`, alt: `The labels: ${caption}` });
  return element("figure", {}, image, element("figcaption", {}, caption));
}

function pictures(example) {
  return [picture(example.before, "as it is"), example.after && picture(example.after, `after ${example.fix}`)];
}

function description(example) {
  return element(
    "div",
    { class: "words" },
    element("p", { class: "message" }, example.message),
    element("p", { class: "place" }, example.place),
    example.fix && !example.after && element("p", { class: "place" }, "fix: ", element("code", {}, example.fix)),
  );
}

function zoom(example) {
  const close = button({ class: "more" }, () => {}, "Close");
  byId("zoom").replaceChildren(element("div", { class: "pictures" }, pictures(example)), description(example), close);
  byId("zoom").showModal();
}

function entry(example) {
  return element(
    "li",
    { class: `finding ${SEVERITIES[example.severity]}` },
    example.before && button({ class: "pictures", title: "Enlarge" }, () => zoom(example), pictures(example)),
    description(example),
  );
}

function ruleHeading(rule, counts) {
  const badges = SEVERITIES.map(
    (name, level) => counts[level] > 0 && element("span", { class: `badge ${name}` }, counted(counts[level], name)),
  );
  return element("h3", {}, element("code", {}, rule.id), badges.reverse());
}

function ruleSection({ rule, counts }) {
  const examples = rule.examples.filter(passes);
  const drawn = examples.filter((example) => example.before);
  const paired = drawn.some((example) => example.after);
  const cards = element("ul", { class: paired ? "cards paired" : "cards" });
  const rows = element("ul", { class: "rows" });
  // One button leads through the pictures and on to the findings that have none.
  const list = { append: (...nodes) => nodes.forEach((node) => (node.querySelector("img") ? cards : rows).append(node)) };
  const first = filter.rule.value ? 24 : drawn.length === 0 ? 4 : Math.min(drawn.length, 4);
  const more = paged(list, [...drawn, ...examples.filter((example) => !example.before)], entry, first, 50);
  const unlisted = sum(counts) - examples.length;
  return element(
    "article",
    { class: "rule", "data-rule": rule.id },
    ruleHeading(rule, counts),
    element("p", {}, rule.summary),
    element("p", { class: "effect" }, element("b", {}, `${EFFECTS[rule.effect]}: `), rule.consequence),
    cards,
    rows,
    element(
      "p",
      { class: "aside" },
      more,
      unlisted > 0 && element("span", {}, `${number(unlisted)} more are not on this page; --format json lists all.`),
      element("code", {}, `dsvalidate explain ${rule.id}`),
    ),
  );
}

function chip({ rule, counts }) {
  const chosen = filter.rule.value === rule.id;
  const toggle = () => {
    filter.rule.value = chosen ? "" : rule.id;
    showFindings();
    byId(`chip-${rule.id}`).focus();
  };
  const attributes = { id: `chip-${rule.id}`, class: `chip ${worstOf(counts)}`, "aria-pressed": chosen };
  return button(attributes, toggle, rule.id, element("b", {}, number(sum(counts))));
}

function showFindings() {
  const present = report.rules.map((rule) => ({ rule, counts: countsOf(rule) })).filter(({ counts }) => sum(counts) > 0);
  const shown = present.filter(({ rule }) => ["", rule.id].includes(filter.rule.value));
  byId("overview").replaceChildren(...present.map(chip));
  byId("rules").replaceChildren(...shown.map(ruleSection));
  byId("matching").textContent = counted(sum(shown.flatMap(({ counts }) => counts)), "finding");
}

function offer(select, values) {
  for (const value of values) select.append(new Option(value, value));
  select.parentElement.hidden = values.length === 0;
  select.addEventListener("change", showFindings);
}

const subjects = new Set(report.rules.flatMap((rule) => rule.subjects.map(({ name }) => name)));
offer(filter.rule, report.rules.map(({ id }) => id));
offer(filter.subject, [...subjects].filter(Boolean).sort(new Intl.Collator("en").compare));
offer(filter.severity, SEVERITIES.filter((_, level) => report.rules.some(({ counts }) => counts[level] > 0)).reverse());
byId("zoom").addEventListener("click", () => byId("zoom").close());
byId("findings").hidden = byId("to-findings").hidden = report.rules.length === 0;
showFindings();
