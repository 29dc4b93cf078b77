// The page's state: a target, a step of it, and the selected rows of the source.

const HINT = "Select a line on either side to light up what belongs to it, and to read what its op does.";

const byId = (id) => document.getElementById(id);

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const content = await unpack(byId("content").textContent);
const source = new Pane(byId("source"), (row) => selectRow(source, lowered, row));
const lowered = new Pane(byId("lowered"), (row) => selectRow(lowered, source, row));
let lowering, stepNumber;

function markCurrent(nav, number) {
  nav.querySelectorAll("button").forEach((each, n) => (each.ariaCurrent = n === number ? "true" : null));
}

function button(action, className, ...children) {
  const made = element("button", className, ...children);
  made.addEventListener("click", action);
  return made;
}

/** Stay at the same step where the new target has it, and otherwise go to its conversion. */
function showTarget(number) {
  const title = lowering?.steps[stepNumber].title;
  const wasFinal = lowering && !lowering.error && stepNumber === lowering.steps.length - 1;
  lowering = content.lowerings[number];
  const { steps } = lowering;
  markCurrent(byId("targets"), number);
  byId("summary").textContent = lowering.summary;
  byId("error").textContent = lowering.error;
  byId("error").hidden = !lowering.error;
  const chips = steps.map(({ title, listing }, n) => {
    const size = listing ? [element("small", "", inFull(listing.lines.length))] : [];
    const chip = button(() => showStep(n), listing ? "" : "unchanged", title, ...size);
    chip.title = listing ? counted(listing.lines.length, "line") : "This pass changed nothing";
    return chip;
  });
  byId("steps").replaceChildren(...chips.flatMap((chip) => ["›", chip]).slice(1));
  const same = wasFinal ? steps.length - 1 : steps.findIndex((step) => step.title === title);
  showStep(same >= 0 ? same : steps.findIndex((step, n) => step.title === lowering.conversion || n === steps.length - 1));
}

function showStep(number) {
  stepNumber = Math.max(0, Math.min(lowering.steps.length - 1, number));
  markCurrent(byId("steps"), stepNumber);
  const step = lowering.steps[stepNumber];
  const { listing } = lowering.steps.slice(0, stepNumber + 1).findLast((each) => each.listing);
  const isPass = stepNumber > 0 && listing.language === "mlir";
  lowered.show(listing, isPass ? `after ${step.title}` : step.title);
  byId("note").textContent = step.listing ? listing.note : "This pass changed nothing.";
  byId("hottest").hidden = !listing.runs;
  source.badges = new Map();
  for (const origin of listing.origins.flat()) source.badges.set(origin, (source.badges.get(origin) ?? 0) + 1);
  light([...source.selected]);
  if (source.cursor < 0) source.cursor = [...source.selected][0] ?? -1;
  define(content.source.ops[source.cursor], content.source.language === "mlir");
  revealLit(lowered);
}

function light(origins) {
  source.light(origins);
  lowered.light(origins);
  const lit = lowered.litRows().length;
  const from = origins.map((origin) => content.source.numbers?.[origin] ?? origin + 1).join(", ");
  const amount = lit ? counted(lit, "line") : "nothing";
  byId("status").textContent = from && `${amount} from source line${origins.length > 1 ? "s" : ""} ${from}`;
  byId("next").disabled = byId("previous").disabled = !lit;
}

/** Show the first lit row, passing over the constants that gather at a function's top. */
function revealLit(pane) {
  const lit = pane.litRows();
  const row = lit.find((each) => !/constant|alloca$|broadcast/.test(pane.listing.ops[each])) ?? lit[0];
  if (row !== undefined) pane.reveal(row);
}

function selectRow(pane, other, row) {
  other.cursor = -1;
  light(pane.listing.origins[row]);
  revealLit(other);
  define(pane.listing.ops[row], pane.listing.language === "mlir");
}

/** `names` has a space between ops. Code that is no IR only stands for them. */
function define(names, isIr = true) {
  const entry = (name) => [element("h2", "", name), ...prose(content.definitions[name] || "It has no description.")];
  const parts = names ? names.split(" ").flatMap(entry) : [];
  if (!names) parts.push(element("p", "hint", HINT));
  else if (!isIr) parts.unshift(element("p", "hint", "In the IR, this line is"));
  byId("definition").replaceChildren(...parts);
  byId("definition").scrollTop = 0;
}

/** The first of these rows after the cursor, or before it, going round at the end. */
function nextOf(rows, backward) {
  const from = lowered.cursor;
  return backward ? (rows.findLast((row) => row < from) ?? rows.at(-1)) : (rows.find((row) => row > from) ?? rows[0]);
}

function goToLit(backward) {
  const starts = lowered.litRows().filter((row) => row === 0 || !lowered.isLit(row - 1));
  if (!starts.length) return;
  lowered.cursor = nextOf(starts, backward);
  lowered.reveal(lowered.cursor);
}

/** Among the lit rows, if there are any. */
function goToHottest() {
  const { runs } = lowered.listing;
  const lit = lowered.litRows();
  if (!runs) return;
  lowered.select((lit.length ? lit : [...runs.keys()]).reduce((a, b) => (runs[b] > runs[a] ? b : a)));
}

function find(backward) {
  const wanted = byId("search").value.toLowerCase();
  if (!wanted) return;
  const rows = lowered.listing.lines.flatMap((line, row) => (line.toLowerCase().includes(wanted) ? [row] : []));
  if (rows.length) lowered.select(nextOf(rows, backward));
  byId("status").textContent = rows.length ? `match ${rows.indexOf(lowered.cursor) + 1} of ${inFull(rows.length)}` : "no match";
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

function clearSelection() {
  source.cursor = lowered.cursor = -1;
  light([]);
  define("");
}

const KEYS = {
  "[": () => showStep(stepNumber - 1),
  "]": () => showStep(stepNumber + 1),
  "/": () => byId("search").select(),
  "?": () => byId("help").showModal(),
  s: () => (document.activeElement === source.scroller ? lowered : source).scroller.focus(),
  n: () => goToLit(false),
  p: () => goToLit(true),
  h: goToHottest,
  f: () => lowered.toggleAll(),
  t: switchTheme,
  Escape: clearSelection,
};
content.lowerings.forEach((_, n) => (KEYS[n + 1] = () => showTarget(n)));

const KEY_OF_BUTTON = { theme: "t", keys: "?", next: "n", previous: "p", hottest: "h", fold: "f" };
for (const [id, key] of Object.entries(KEY_OF_BUTTON)) byId(id).addEventListener("click", KEYS[key]);

addEventListener("keydown", (event) => {
  if (event.target === byId("search")) {
    if (event.key === "Enter") find(event.shiftKey);
    if (event.key === "Escape") lowered.scroller.focus();
    return;
  }
  // Some keyboards type a bracket with Alt or AltGr, which reads as Ctrl and Alt together.
  const isShortcut = event.metaKey || (event.ctrlKey && !event.altKey) || (event.altKey && /\w/.test(event.key));
  if (isShortcut || byId("help").open || !Object.hasOwn(KEYS, event.key)) return;
  event.preventDefault();
  KEYS[event.key]();
  if (document.activeElement === document.body) lowered.scroller.focus();
});

byId("divider").addEventListener("pointerdown", (event) => {
  event.preventDefault();
  event.target.setPointerCapture(event.pointerId);
});
byId("divider").addEventListener("pointermove", (event) => {
  if (!event.target.hasPointerCapture(event.pointerId)) return;
  const share = Math.max(0.15, Math.min(0.7, (event.clientX - 17) / (innerWidth - 24)));
  document.body.style.setProperty("--split", `${100 * share}%`);
});

document.title = `${content.source.title} · tilehist explore`;
byId("targets").append(
  ...content.lowerings.map(({ target, error }, n) => button(() => showTarget(n), error ? "stopped" : "", target)),
);
byId("results").append(...content.results.map(chart));
byId("results").hidden = !content.results.length;
source.show(content.source);
showTarget(Math.max(0, content.lowerings.findIndex(({ target }) => target === content.first)));
source.reveal(content.source.folds[0]?.[0] ?? 0);
if (window === top) source.scroller.focus({ focusVisible: false }); // In a notebook, the keys stay the notebook's.
