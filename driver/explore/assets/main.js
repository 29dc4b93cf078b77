// The page's state: a target, a step of it, the selected rows of the source, and a cursor in each pane.

const HINT = "Select a line on either side to light up what belongs to it, and to read what its op does.";

const byId = (id) => document.getElementById(id);

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const content = await unpack(byId("content").textContent);
const source = new Pane(byId("source"), selectInSource, update);
const lowered = new Pane(byId("lowered"), selectInLowered, update);
let lowering, stepNumber;
/** The source rows that the reader has selected. A jump moves the cursor, and leaves these alone. */
let selected = [];

function markCurrent(nav, number) {
  const buttons = nav.querySelectorAll("button");
  buttons.forEach((each, n) => (each.ariaCurrent = n === number ? "true" : null));
  // scrollIntoView would scroll the notebook too.
  nav.scrollLeft = buttons[number].offsetLeft - (nav.clientWidth - buttons[number].offsetWidth) / 2;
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
  byId("summary").textContent = byId("summary").title = lowering.summary;
  byId("instruction").textContent = mnemonic(lowering.instruction);
  byId("instruction").hidden = !lowering.instruction;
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
  lowered.show(listing, isPass ? `after ${step.title}` : step.title, lowering.instruction);
  byId("note").textContent = step.listing ? listing.note : "This pass changed nothing.";
  byId("hottest").hidden = !listing.runs;
  source.badges = new Map();
  for (const origin of listing.origins.flat()) source.badges.set(origin, (source.badges.get(origin) ?? 0) + 1);
  source.cursor = selected[0] ?? -1;
  update();
  revealLit(lowered);
}

const selectedOrigins = () => [...new Set(selected.flatMap((row) => content.source.origins[row]))];

/** The rows of a listing that came from the selection. With nothing selected, all of them. */
function rowsInScope({ origins }) {
  const wanted = new Set(selectedOrigins());
  return [...origins.keys()].filter((row) => !wanted.size || origins[row].some((origin) => wanted.has(origin)));
}

function instructionsIn(listing) {
  return listing && lowering.instruction ? rowsInScope(listing).filter((row) => listing.ops[row] === lowering.instruction) : [];
}

/** Bring all that follows from the selection and the cursors up to date. */
function update() {
  const origins = selectedOrigins().length ? selectedOrigins() : (lowered.listing.origins[lowered.cursor] ?? []);
  source.light(origins);
  lowered.light(origins);
  const lit = lowered.litRows().length;
  const from = origins.map((origin) => content.source.numbers?.[origin] ?? origin + 1).join(", ");
  const amount = lit ? counted(lit, "line") : "nothing";
  byId("status").textContent = from && `${amount} from source line${origins.length > 1 ? "s" : ""} ${from}`;
  byId("next").disabled = byId("previous").disabled = !lit;
  const isUsed = lowering.steps.some(({ listing }) => instructionsIn(listing).length);
  byId("instruction").disabled = !isUsed;
  byId("instruction").title = isUsed ? "Go to the chip's histogram instruction (i)" : "This code does not use the chip's histogram instruction";
  const { listing, cursor } = lowered.cursor < 0 ? source : lowered;
  define(listing.ops[cursor], listing.language === "mlir");
}

/** Show the first lit row, passing over the constants that gather at a function's top. */
function revealLit(pane) {
  const lit = pane.litRows();
  const row = lit.find((each) => !/constant|alloca$|broadcast/.test(pane.listing.ops[each])) ?? lit[0];
  if (row !== undefined) pane.reveal(row);
}

function selectInSource(row) {
  selected = [row];
  lowered.cursor = -1;
  update();
  revealLit(lowered);
}

function selectInLowered(row) {
  selected = lowered.listing.origins[row];
  source.cursor = selected[0] ?? -1;
  update();
  revealLit(source);
}

function jumpTo(row) {
  lowered.cursor = row;
  update();
  lowered.reveal(row);
  if (!selected.length) revealLit(source);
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

/** It stops where lit rows begin, and among them at each function and at the histogram instruction. */
function goToLit(backward) {
  const isStop = (row) =>
    row === 0 || !lowered.isLit(row - 1) || lowered.foldAt(row) || (lowered.isMarked(row) && !lowered.isMarked(row - 1));
  const stops = lowered.litRows().filter(isStop);
  if (stops.length) jumpTo(nextOf(stops, backward));
}

function hottestOf(rows) {
  const { runs } = lowered.listing;
  return rows.reduce((a, b) => (runs?.[b] > runs?.[a] ? b : a));
}

function goToHottest() {
  const { runs } = lowered.listing;
  const rows = rowsInScope(lowered.listing);
  if (runs) jumpTo(hottestOf(rows.length ? rows : [...runs.keys()]));
}

/** First to the one that ran most, then to each in turn. From a step without any, to the final code. */
function goToInstruction() {
  if (byId("instruction").disabled) return;
  if (!instructionsIn(lowered.listing).length) {
    showStep(lowering.steps.findLastIndex(({ listing }) => instructionsIn(listing).length));
  }
  const rows = instructionsIn(lowered.listing);
  jumpTo(rows.includes(lowered.cursor) ? nextOf(rows, false) : hottestOf(rows));
  byId("status").textContent = `${mnemonic(lowering.instruction)} ${rows.indexOf(lowered.cursor) + 1} of ${inFull(rows.length)}`;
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
  selected = [];
  update();
}

/** A pass may run more than once. Its second run is `name.2`. */
function stepNames() {
  const titles = lowering.steps.map(({ title }) => title);
  const turn = (n) => titles.slice(0, n + 1).filter((title) => title === titles[n]).length;
  return titles.map((title, n) => (turn(n) > 1 ? `${title}.${turn(n)}` : title));
}

function describePlace() {
  const lines = (rows) => rows.filter((row) => row >= 0).map((row) => row + 1).join(" ");
  return { target: lowering.target, step: stepNames()[stepNumber], source: lines(selected), line: lines([lowered.cursor]) };
}

/** The page may have been written anew since the link was made, so what it lacks is passed over. */
function restorePlace(place) {
  const rows = (text = "", { lines }) => text.split(" ").map((line) => line - 1).filter((row) => row in lines);
  const numberOf = (name) => content.lowerings.findIndex(({ target }) => target === name);
  selected = rows(place.source, content.source);
  lowering = undefined;
  showTarget([place.target, content.first].map(numberOf).find((number) => number >= 0) ?? 0);
  if (stepNames().includes(place.step)) showStep(stepNames().indexOf(place.step));
  source.reveal(selected[0] ?? content.source.folds[0]?.[0] ?? 0);
  rows(place.line, lowered.listing).slice(0, 1).forEach(jumpTo);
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
  i: goToInstruction,
  f: () => lowered.toggleAll(),
  t: switchTheme,
  Escape: clearSelection,
};
content.lowerings.forEach((_, n) => (KEYS[n + 1] = () => showTarget(n)));

const KEY_OF_BUTTON = { theme: "t", keys: "?", next: "n", previous: "p", hottest: "h", instruction: "i", fold: "f" };
for (const [id, key] of Object.entries(KEY_OF_BUTTON)) byId(id).addEventListener("click", KEYS[key]);
byId("close").addEventListener("click", () => byId("help").close()); // A notebook's sandbox allows no form.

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
new Address(describePlace, restorePlace);
if (window === top) source.scroller.focus({ focusVisible: false }); // In a notebook, the keys stay the notebook's.
