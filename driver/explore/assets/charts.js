// A result as a bar chart of one series at a time. Of a long series, the page has only the peaks.

const SVG = "http://www.w3.org/2000/svg";
const MOST_SPELLED = 8;
const MOST_SPACED = 100;

function chart(result) {
  const { views } = result;
  const readout = element("output");
  const plot = element("div");
  const caption = element("figcaption", "", element("h2", "", result.name), result.type);
  if (views.length > 1) {
    const picker = element("select", "", ...views.map(({ title }) => element("option", "", title)));
    picker.ariaLabel = `Part of ${result.name}`;
    picker.addEventListener("change", () => show(views[picker.selectedIndex]));
    caption.append(picker);
  }
  caption.append(readout);

  function show(view) {
    const isSpelled = !result.isHistogram && view.isWhole && view.texts.length <= MOST_SPELLED;
    readout.className = isSpelled ? "spelled" : "";
    readout.textContent = isSpelled ? view.texts.join(", ") || "empty" : view.note;
    plot.replaceChildren(...(isSpelled && view.texts.length < 2 ? [] : [bars(result, view)]));
    if (isSpelled) return;
    const picture = plot.querySelector("svg");
    const point = (event) => {
      const { left, width } = picture.getBoundingClientRect();
      const perPixel = result.length / width;
      const n = tallestNear(view, (event.clientX - left) * perPixel, perPixel);
      readout.textContent = `${result.axis} ${positionName(result, view.positions[n])}: ${view.texts[n]}`;
    };
    if (!view.texts.length) return;
    picture.onpointermove = picture.onpointerdown = point;
    picture.onmouseleave = () => (readout.textContent = view.note);
  }

  show(views[0]);
  return element("figure", "", caption, plot);
}

const heightOf = (text) => (Number.isFinite(Number(text)) ? Number(text) : 0);

function positionName(result, position) {
  return result.isHexadecimal ? `0x${position.toString(16).padStart(2, "0")}` : inFull(position);
}

/** The bar at `x`. Where several share a pixel, the one that the eye sees. */
function tallestNear({ positions, texts }, x, perPixel) {
  const reach = perPixel > 1 ? 2 * perPixel : 0;
  const distance = (n) => Math.max(reach, Math.abs(positions[n] + 0.5 - x));
  const size = (n) => Math.abs(heightOf(texts[n]));
  return [...positions.keys()].reduce((a, b) => ((distance(b) - distance(a) || size(a) - size(b)) < 0 ? b : a));
}

function bars(result, { positions, texts }) {
  const values = texts.map(heightOf);
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  const y = (value) => (high > low ? (high / 2 - value / 2) / (high / 2 - low / 2) : 1);
  const gap = result.length > MOST_SPACED ? 0 : 0.08;
  const outline = document.createElementNS(SVG, "path");
  const bar = (value, n) => (value ? `M${positions[n] + gap} ${y(0)}V${y(value)}h${1 - 2 * gap}V${y(0)}z` : "");
  outline.setAttribute("d", values.map(bar).join(""));
  const picture = document.createElementNS(SVG, "svg");
  picture.setAttribute("viewBox", `0 0 ${result.length} 1`);
  picture.setAttribute("preserveAspectRatio", "none");
  Object.assign(picture, { role: "img", ariaLabel: `A bar for each ${result.axis}` });
  picture.append(outline);
  const label = (value) => (value && (Math.abs(value) >= 1e15 || Math.abs(value) < 1e-3) ? value.toExponential(1) : inBrief(value));
  const ticks = (className, labels) => element("div", className, ...labels.map((text) => element("span", "", text)));
  const across = [positionName(result, 0), result.isHistogram ? "elements in each bin" : result.axis, positionName(result, result.length - 1)];
  return element("div", "plot", ticks("ticks upright", [high, low].map(label)), picture, ticks("ticks", across));
}
