// Distances as colours: near is bright yellow and far is dark blue, which reads the same without colour.

import { h } from "./dom.js";

export const NO_RETURN = 400;
const NEAR_TO_FAR = [[253, 231, 37], [94, 201, 98], [33, 145, 140], [59, 82, 139], [52, 26, 96]];

export function paint(element, cm) {
  const valid = cm !== null && cm < NO_RETURN;
  const place = Math.min(Math.max(Math.log(cm / 7) / Math.log(110 / 7), 0), 0.999) * (NEAR_TO_FAR.length - 1);
  const [from, to] = NEAR_TO_FAR.slice(Math.floor(place));
  element.classList.toggle("invalid", !valid);
  element.style.background = `rgb(${from.map((part, index) => part + (to[index] - part) * (place % 1))})`;
  element.style.color = valid && place > 1.8 ? "white" : "#1d2733";
}

/** Makes `element` an 8x8 heat map, and returns the function that shows a grid in it. */
export function heatMap(element) {
  const cells = Array.from({ length: 64 }, (_, zone) => h(zone >= 16 && zone < 32 ? "div.level" : "div"));
  element.append(...cells);
  return (grid) =>
    cells.forEach((cell, zone) => {
      paint(cell, grid[zone]);
      cell.textContent = grid[zone] < NO_RETURN ? grid[zone] : "";
    });
}

export function thumbnail(readings) {
  const cells = readings.map(() => h("i"));
  cells.forEach((cell, zone) => paint(cell, readings[zone]));
  return h("span.thumb", { title: readings.join(" ") }, cells);
}
