// One listing on the screen. Only the rows in view are elements, so any length stays quick.

const ROW_HEIGHT = 20;
const SPARE_ROWS = 5;
const LONG_FUNCTION = 40;

/** Neighbouring source lines get colours that are far apart. */
const colourOf = (origin) => `oklch(70% 0.13 ${(origin * 137.5 + 20) % 360})`;

class Pane {
  /** `onSelect(row)` hears of each row that the user selects, and `onFold()` that the cursor may have moved. */
  constructor(section, onSelect, onFold) {
    this.onSelect = onSelect;
    this.onFold = onFold;
    this.title = section.querySelector("h2");
    this.sheet = element("div", "sheet");
    this.scroller = element("div", "scroller", this.sheet);
    this.overview = element("canvas", "overview");
    this.scroller.tabIndex = 0;
    this.scroller.role = "listbox";
    this.overview.title = "The whole listing: lit lines, those that ran often, and the histogram instruction";
    section.append(element("div", "body", this.scroller, this.overview));
    this.prefix = section.id;
    this.selected = new Set();
    this.badges = new Map();
    this.scroller.addEventListener("scroll", () => this.draw());
    this.scroller.addEventListener("click", (event) => this.click(event));
    this.scroller.addEventListener("keydown", (event) => this.press(event));
    this.overview.addEventListener("click", (event) => {
      this.reveal(Math.min(this.listing.lines.length - 1, Math.floor(event.offsetY / this.overviewStep())));
    });
    new ResizeObserver(() => this.listing && this.refresh()).observe(this.scroller);
  }

  /** Rows of the op `markedOp` get a mark. */
  show(listing, title = listing.title, markedOp = "") {
    this.listing = listing;
    this.markedOp = markedOp;
    this.cursor = -1;
    this.title.textContent = this.scroller.ariaLabel = title;
    // Kept on the listing, so that the user's folds are still there on coming back.
    const long = listing.folds.filter(([first, last]) => last - first > LONG_FUNCTION);
    listing.folded ??= new Set(long.filter((fold) => fold !== listing.folds[0]));
    this.mostRuns = (listing.runs ?? []).reduce((a, b) => Math.max(a, b), 1);
    const columns = listing.lines.reduce((most, line) => Math.max(most, line.length), 0);
    const digits = String(listing.numbers?.reduce((a, b) => Math.max(a, b), 0) ?? listing.lines.length).length;
    this.sheet.style.setProperty("--digits", digits);
    this.sheet.style.width = `${columns + digits + (listing.runs ? 14 : 12)}ch`;
    this.sheet.replaceChildren();
    this.layOut();
    this.scroller.scrollTo(0, 0);
  }

  /** Light the rows that came from any of these source rows. */
  light(origins) {
    this.selected = new Set(origins);
    this.refresh();
  }

  isLit(row) {
    return this.listing.origins[row].some((origin) => this.selected.has(origin));
  }

  isMarked(row) {
    return this.markedOp !== "" && this.listing.ops[row] === this.markedOp;
  }

  litRows() {
    return this.rowsBetween(0, this.listing.lines.length - 1).filter((row) => this.isLit(row));
  }

  rowsBetween(first, last) {
    return Array.from({ length: last - first + 1 }, (_, n) => first + n);
  }

  foldAt(row) {
    return this.listing.folds.find(([first]) => first === row);
  }

  foldAround(row) {
    return this.listing.folds.find(([first, last]) => first <= row && row <= last);
  }

  toggle(fold) {
    if (!this.listing.folded.delete(fold)) this.listing.folded.add(fold);
    if (fold[0] < this.cursor && this.cursor <= fold[1]) this.cursor = fold[0];
    this.layOut();
    this.onFold();
  }

  toggleAll() {
    const { folds, folded } = this.listing;
    this.listing.folded = new Set(folded.size === folds.length ? [] : folds);
    if (this.listing.folded.size) this.cursor = this.foldAround(this.cursor)?.[0] ?? this.cursor;
    this.layOut();
    this.onFold();
    if (this.cursor >= 0) this.reveal(this.cursor, { isJump: false });
  }

  /** Bring a row into view. A jump also unfolds its function, and shows some of what follows. */
  reveal(row, { isJump = true } = {}) {
    if (isJump && this.listing.folded.delete(this.foldAround(row))) this.layOut();
    const top = this.visible.indexOf(row) * ROW_HEIGHT;
    const { scrollTop, clientHeight } = this.scroller;
    const bottom = top + ROW_HEIGHT * (isJump ? 2 : 1);
    if (top < scrollTop || bottom > scrollTop + clientHeight) {
      const nearest = top < scrollTop ? top : bottom - clientHeight;
      this.scroller.scrollTop = isJump ? top - clientHeight / 4 : nearest;
    }
    this.draw();
  }

  select(row, how) {
    this.cursor = row;
    this.reveal(row, how);
    this.onSelect(row);
  }

  click(event) {
    const row = Number(event.target.closest(".row")?.dataset.row ?? -1);
    if (row < 0 || !getSelection().isCollapsed) return; // The user may be copying text.
    const fold = this.foldAt(row);
    if (fold && event.target.closest(".twisty, .badge.folded")) this.toggle(fold);
    else this.select(row, { isJump: false });
  }

  press(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const page = Math.floor(this.scroller.clientHeight / ROW_HEIGHT) - 1;
    const moves = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -Infinity, End: Infinity };
    if (event.key in moves) {
      const at = this.visible.indexOf(this.cursor);
      const from = at < 0 ? Math.ceil(this.scroller.scrollTop / ROW_HEIGHT) - 1 : at;
      const to = Math.max(0, Math.min(this.visible.length - 1, from + moves[event.key]));
      this.select(this.visible[to], { isJump: false });
    } else if (event.key === "Enter" && this.foldAround(this.cursor)) {
      this.toggle(this.foldAround(this.cursor));
      this.reveal(this.cursor, { isJump: false });
    } else {
      return;
    }
    event.preventDefault();
  }

  layOut() {
    const lastOf = new Map(this.listing.folded);
    this.visible = [];
    for (let row = 0; row < this.listing.lines.length; row = (lastOf.get(row) ?? row) + 1) {
      this.visible.push(row);
    }
    this.sheet.style.height = `${this.visible.length * ROW_HEIGHT + 6}px`;
    this.refresh();
  }

  /** Draw everything anew, once, however many changes one click makes. */
  refresh() {
    if (this.isStale) return;
    this.isStale = true;
    queueMicrotask(() => {
      this.isStale = false;
      this.drawOverview();
      this.draw({ anew: true });
    });
  }

  /** Rows that stay in view keep their elements, and so the user's selection of text. */
  draw({ anew = false } = {}) {
    if (this.isStale) return;
    const { scrollTop, clientHeight } = this.scroller;
    const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const rows = this.visible.slice(first, first + Math.ceil(clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS);
    if (anew) this.sheet.replaceChildren();
    const drawn = new Map([...this.sheet.children].map((child) => [Number(child.dataset.row), child]));
    const wanted = new Set(rows);
    for (const [row, child] of drawn) if (!wanted.has(row)) child.remove();
    let previous = null;
    rows.forEach((row, n) => {
      const child = drawn.get(row) ?? this.rowElement(row, first + n);
      if (!child.isConnected) previous ? previous.after(child) : this.sheet.prepend(child);
      child.classList.toggle("current", row === this.cursor);
      child.ariaSelected = row === this.cursor;
      previous = child;
    });
    this.scroller.setAttribute("aria-activedescendant", `${this.prefix}-${this.cursor}`);
  }

  rowElement(row, position) {
    const { lines, language, origins, ops, runs, numbers, folded } = this.listing;
    const fold = this.foldAt(row);
    const rows = folded.has(fold) ? this.rowsBetween(...fold) : [row];
    const lit = rows.filter((each) => this.isLit(each)).length;
    const gutter = element("span", "gutter");
    const code = element("span", "code", ...coloured(lines[row], language));
    const made = element("div", lit ? "row lit" : "row", gutter, code);
    Object.assign(made, { id: `${this.prefix}-${row}`, role: "option" });
    made.dataset.row = row;
    made.style.top = `${position * ROW_HEIGHT + 3}px`;
    if (origins[row].length) made.style.setProperty("--origin", colourOf(origins[row][0]));
    made.classList.toggle("marked", this.isMarked(row));
    if (ops[row]) code.querySelector(".op")?.classList.add("defined");
    if (runs) {
      const times = rows.reduce((most, each) => Math.max(most, runs[each]), 0);
      const cell = element("span", "runs", times ? inBrief(times) : "");
      cell.title = `ran ${counted(times, "time")}`;
      made.style.setProperty("--share", this.heat(times));
      gutter.append(cell);
    }
    gutter.append(
      element("span", "line-number", numbers ? numbers[row] || "" : row + 1),
      element("span", "twisty", folded.has(fold) ? "▸" : fold ? "▾" : this.isMarked(row) ? "◆" : ""),
    );
    if (folded.has(fold)) {
      const litPart = lit ? [", ", element("b", "", `${inFull(lit)} lit`)] : [];
      const mark = rows.some((each) => this.isMarked(each)) ? [element("b", "mark", `◆ ${mnemonic(this.markedOp)}`), " "] : [];
      made.append(element("span", "badge folded", ...mark, counted(rows.length, "line"), ...litPart));
    } else if (this.badges.has(row)) {
      made.append(element("span", "badge", `→ ${inFull(this.badges.get(row))}`));
      made.lastChild.title = `${counted(this.badges.get(row), "line")} came from this one`;
    }
    return made;
  }

  /** From 0 to 1. Counts span many powers of ten, and only the highest should stand out. */
  heat(times) {
    return times ? (Math.log(times) / Math.log(Math.max(this.mostRuns, 16))) ** 2 : 0;
  }

  /** The height of one row in the overview. */
  overviewStep() {
    return Math.min(ROW_HEIGHT, this.overview.clientHeight / this.listing.lines.length);
  }

  drawOverview() {
    const { overview, listing } = this;
    const [width, height] = [overview.clientWidth, overview.clientHeight];
    Object.assign(overview, { width, height });
    if (!width || !height) return;
    const image = new ImageData(width, height);
    const paint = (y, left, right, colour) => {
      for (let x = Math.floor(left); x < right; x++) image.data.set(colour, 4 * (y * width + x));
    };
    const step = this.overviewStep();
    for (let y = 0; y < Math.floor(step * listing.lines.length); y++) {
      const rows = this.rowsBetween(Math.floor(y / step), Math.min(listing.lines.length, Math.ceil((y + 1) / step)) - 1);
      const times = rows.reduce((most, row) => Math.max(most, listing.runs?.[row] ?? 0), 0);
      if (times) paint(y, width / 2, width, [240, 120, 25, 255 * this.heat(times)]);
      if (rows.some((row) => this.isLit(row))) paint(y, 0, listing.runs ? width / 2 : width, [80, 145, 240, 255]);
      if (rows.some((row) => this.isMarked(row))) paint(y, 0, width / 2, [225, 50, 140, 255]);
    }
    overview.getContext("2d").putImageData(image, 0, 0);
  }
}
