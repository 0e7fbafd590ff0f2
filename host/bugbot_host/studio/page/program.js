// A running program: how it stands, what it prints and what it plots. program_runner.py is the other half.

import { chart } from "./chart.js";
import { BLUE, GREEN, INK, ORANGE, PINK, RED, h, line } from "./dom.js";
import { latest, on } from "./link.js";

const COLOURS = [BLUE, ORANGE, GREEN, PINK, RED];

/** The elements that show the latest run. Any `buttons` go in their top row. */
export function programView(...buttons) {
  const name = h("h3");
  const clock = h("span.hint");
  const ending = h("p", { id: "ending", role: "status" });
  const error = h("pre.box.failure", { id: "mistake", role: "alert", hidden: true });
  const output = h("pre.box", { id: "output", tabIndex: 0, ariaLabel: "What it printed" });
  const plots = h("div", { id: "plots", hidden: true });

  function showPlots() {
    const series = latest.program?.plots ?? [];
    plots.hidden = !series.length;
    plots.classList.toggle("many", series.length > 3);
    if (plots.children.length !== series.length) plots.replaceChildren(...series.map(() => h("canvas", { role: "img" })));
    series.forEach(({ name, x, y, yRange, ticks }, place) => {
      const [canvas, end] = [plots.children[place], Math.max(1, ...series.map((each) => each.x.at(-1)))];
      canvas.ariaLabel = `${name}: ${Number(y.at(-1).toPrecision(5))}`;
      // A lone point is drawn as a short line.
      const points = x.length > 1 ? { x, y } : { x: [x[0], x[0] + end / 100], y: [y[0], y[0]] };
      const lines = [{ name: canvas.ariaLabel, colour: COLOURS[place % COLOURS.length], ...points }];
      chart(canvas, { lines, xRange: [0, end], yRange, ticks, ends: ["0 s", `${end.toFixed(1)} s`] });
    });
  }

  on("program", (news) => {
    name.textContent = news.name;
    clock.textContent = `${news.running ? "running, " : ""}${news.seconds.toFixed(1)} s`;
    for (const [element, text] of [[ending, news.ending], [error, news.error]]) {
      Object.assign(element, { textContent: text, hidden: !text });
    }
    // Whoever has scrolled up is reading, so the text holds still until the program ends.
    const atEnd = output.scrollHeight - output.scrollTop - output.clientHeight < 30;
    if (output.textContent !== news.output && (atEnd || !news.running || !news.output)) output.textContent = news.output;
    showPlots();
    if (atEnd) output.scrollTop = output.scrollHeight;
  });
  new ResizeObserver(showPlots).observe(plots);
  return [h("div.row", name, clock, buttons), ending, error, h("div.stack.grow.printed", output, plots)];
}

/** Puts what the program has drawn on a map. Each part has a dark edge, or yellow and white would not show. */
export function showDrawings({ pen, at, scale }) {
  for (const { points, colour, style, size } of latest.program?.drawings ?? []) {
    const width = Math.max((size ?? 0) * scale, style === "line" ? 2.5 : 6);
    for (const [shade, edge] of [[INK, 1.5], [colour, 0]]) {
      pen.lineCap = style === "squares" ? "square" : "round";
      const dot = ([x, y]) => [[x, y], [x + 0.01, y], null];
      line(pen, style === "line" ? points.map(at) : points.map(at).flatMap(dot), shade, width + edge);
    }
  }
  pen.lineCap = "round";
}
