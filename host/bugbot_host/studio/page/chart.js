// Line charts, for learning curves, a recording and the steering bump.

import { FAINT, SOFT, disc, line, sketch } from "./dom.js";

/**
 * Each of `lines` is {name, colour, x, y}; a null in y leaves a gap. `ticks` are [value, text] up the side,
 * `ends` name the two ends of the bottom, `bands` are [from, to] to shade, and `marks` are [x, y, text].
 */
export function chart(canvas, { lines, xRange, yRange, ticks, ends, bands = [], marks = [], cursor }) {
  const { pen, width, height, em } = sketch(canvas);
  const [left, top, right, bottom] = [ticks.length ? 3.6 * em : 4, 1.8 * em, width - 6, height - 1.4 * em];
  const share = (value, [low, high]) => Math.min(Math.max((value - low) / (high - low || 1), 0), 1);
  const at = (x, y) => [left + share(x, xRange) * (right - left), bottom - share(y, yRange) * (bottom - top)];
  const write = (text, x, y, textAlign, fillStyle = SOFT) => {
    Object.assign(pen, { textAlign, fillStyle, textBaseline: "middle" }).fillText(text, x, y);
  };

  pen.fillStyle = "#c6282822";
  for (const [from, to] of bands) pen.fillRect(at(from, 0)[0], top, at(to, 0)[0] - at(from, 0)[0] || 1, bottom - top);
  const isCrowded = ticks.length * em > bottom - top;
  for (const [value, text] of isCrowded ? [ticks[0], ticks.at(-1)].filter(Boolean) : ticks) {
    line(pen, [at(xRange[0], value), at(xRange[1], value)], FAINT, 1);
    write(text, left - 6, at(0, value)[1], "right");
  }
  write(ends[0], left, height - em / 2, "left");
  write(ends[1], right, height - em / 2, "right");

  let legend = left;
  for (const { name, colour, x, y } of lines) {
    line(pen, y.map((value, index) => (value === null ? null : at(x[index], value))), colour, 2);
    disc(pen, [legend + 5, em * 0.6], 5, colour);
    write(name, legend + 15, em * 0.6, "left");
    legend += pen.measureText(name).width + 2.2 * em;
  }
  for (const [x, y, text] of marks) {
    const [across, down] = at(x, y);
    disc(pen, [across, down], 6, SOFT);
    disc(pen, [across, down], 3, "white");
    line(pen, [[across, top + 1.5 * em], [across, down - 6]], SOFT, 1);
    Object.assign(pen, { textAlign: across > width / 2 ? "right" : "left", strokeStyle: "white", lineWidth: 5 }).strokeText(text, across, top + 0.8 * em);
    write(text, across, top + 0.8 * em, across > width / 2 ? "right" : "left");
  }
  if (cursor !== undefined) line(pen, [at(cursor, yRange[0]), at(cursor, yRange[1])], SOFT, 2);
}
