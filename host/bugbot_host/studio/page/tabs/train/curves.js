// The learning curves: of the training that is going on, or as a net's file keeps them.

import { chart } from "../../chart.js";
import { BLUE, ORANGE, h } from "../../dom.js";

const MOST_POINTS_DRAWN = 500;
const canvases = [0, 1].map(() => h("canvas", { role: "img", ariaLabel: "Learning curve" }));
export const charts = h("div.charts", canvases);

/** Each point is [epoch, training loss, held-out figure]. */
export function drawCurves(kind, points) {
  charts.hidden = !points.length;
  if (charts.hidden) return;
  const best = points.reduce((least, point) => ((point[2] ?? Infinity) < (least[2] ?? Infinity) ? point : least));
  // Drawing every epoch of a long training would freeze the page, and STOP with it.
  const stride = Math.ceil(points.length / MOST_POINTS_DRAWN);
  const drawn = points.filter((_, place) => place % stride === 0);
  const [x, training, heldOut] = [0, 1, 2].map((column) => drawn.map((point) => point[column]));
  const lines = [
    { name: "loss on the training data", colour: BLUE, x, y: training },
    { name: kind === "steering" ? "error on the held-out stretch" : "loss on held-out samples", colour: ORANGE, x, y: heldOut },
  ];
  // A classifier's two curves share their units, and so a chart. A steering net's do not.
  const groups = kind === "steering" ? [[lines[0]], [lines[1]]] : [lines];
  const last = points.at(-1)[0];
  canvases.forEach((canvas, place) => (canvas.hidden = !groups[place]));
  groups.forEach((group, place) => {
    const top = Math.max(...group.flatMap(({ y }) => y), 1e-3);
    const marks = group.includes(lines[1]) && best[2] !== null ? [[best[0], best[2], `best: epoch ${best[0]}`]] : [];
    const ticks = [0, top / 2, top].map((value) => [value, value.toFixed(2)]);
    chart(canvases[place], { lines: group, xRange: [1, last], yRange: [0, top], ticks, marks, ends: ["epoch 1", `${last}`] });
  });
}
