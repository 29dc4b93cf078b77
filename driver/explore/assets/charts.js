// A result as a bar chart of one row at a time.

const SVG = "http://www.w3.org/2000/svg";
const MOST_SPELLED = 8;

function chart(result) {
  const readout = element("output");
  const plot = element("div");
  const caption = element("figcaption", "", element("h2", "", result.name), result.type, readout);
  if (result.rows.length > 1) {
    const picker = element("select", "", ...result.rows.map((_, n) => element("option", "", `row ${n}`)));
    picker.ariaLabel = `Row of ${result.name}`;
    if (result.rowCount > result.rows.length) picker.title = `The first ${result.rows.length} rows`;
    picker.addEventListener("change", () => showRow(result.rows[picker.selectedIndex]));
    caption.append(picker);
  }

  function showRow(texts) {
    const overall = summary(result, texts);
    readout.textContent = overall;
    const isSmall = !result.isHistogram && texts.length <= MOST_SPELLED;
    plot.replaceChildren(...(texts.length < 2 && isSmall ? [] : [bars(result, texts)]));
    const picture = plot.querySelector("svg");
    picture?.addEventListener("pointermove", (event) => {
      const { left, width } = picture.getBoundingClientRect();
      const n = Math.min(texts.length - 1, Math.max(0, Math.floor(((event.clientX - left) / width) * texts.length)));
      readout.textContent = `${result.isHistogram ? "bin" : result.axis} ${position(result, n)}: ${texts[n]}`;
    });
    picture?.addEventListener("pointerleave", () => (readout.textContent = overall));
  }

  showRow(result.rows[0] ?? []);
  return element("figure", "", caption, plot);
}

function position(result, n) {
  return result.isHistogram ? `0x${n.toString(16).padStart(2, "0")}` : inFull(n * result.stride);
}

function summary(result, texts) {
  if (result.isHistogram) return `${inFull(texts.reduce((sum, text) => sum + Number(text), 0))} counted`;
  if (texts.length <= MOST_SPELLED) return texts.join(", ") || "empty";
  const missing = texts.filter((text) => !Number.isFinite(Number(text))).length;
  const notes = [result.stride > 1 && `one value in ${inFull(result.stride)}`, missing && `${missing} not finite`];
  return notes.filter(Boolean).join(", ");
}

function bars(result, texts) {
  const values = texts.map(Number).map((value) => (Number.isFinite(value) ? value : 0));
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  const y = (value) => (high > low ? (high / 2 - value / 2) / (high / 2 - low / 2) : 1);
  const gap = values.length > 100 ? 0 : 0.08;
  const outline = document.createElementNS(SVG, "path");
  const bar = (value, n) => `M${n + gap} ${y(0)}V${y(value)}H${n + 1 - gap}V${y(0)}z`;
  outline.setAttribute("d", values.map(bar).join(""));
  const picture = document.createElementNS(SVG, "svg");
  picture.setAttribute("viewBox", `0 0 ${values.length} 1`);
  picture.setAttribute("preserveAspectRatio", "none");
  Object.assign(picture, { role: "img", ariaLabel: `A bar for each ${result.isHistogram ? "bin" : result.axis}` });
  picture.append(outline);
  const label = (value) => (value && (Math.abs(value) >= 1e15 || Math.abs(value) < 1e-3) ? value.toExponential(1) : inBrief(value));
  const ticks = (className, labels) => element("div", className, ...labels.map((text) => element("span", "", text)));
  const across = [position(result, 0), result.isHistogram ? "elements in each bin" : result.axis, position(result, values.length - 1)];
  return element("div", "plot", ticks("ticks upright", [high, low].map(label)), picture, ticks("ticks", across));
}
