// The league table, and how to read it.

import { fill, h } from "../dom.js";
import { fitted } from "./fitted.js";
import { badge, shownName } from "./names.js";

const OUTCOMES = ["clean", "slow", "stopped", "crashed"];
const HEADINGS = ["Clean", "Slow", "Stopped", "Crashed", "Distance", "Lap", "Offset"];

const table = h("table.league");
const notes = h("div.stack.race-notes");
export const tableView = h("div.grow.results", fitted(table), notes);

function tableRow(row, onPick) {
  const who = [badge(row), shownName(row.name)];
  if (row.error) return h("tr.failed", h("td"), h("td.who", h("span", who)), h("td", { colSpan: HEADINGS.length }, "could not run"));
  const counts = OUTCOMES.map((outcome) => h(row[outcome] ? `td.count.${outcome}` : "td.count", row[outcome]));
  const figures = [`${Math.round(row.distance)} cm`, row.lap_time ? `${row.lap_time.toFixed(1)} s` : "–", `${row.offset.toFixed(2)} cm`];
  const cells = [h("td", row.closeBehind && "≈ ", row.place), h("td.who", h("button", who)), counts, figures.map((figure) => h("td", figure))];
  return h("tr", { onclick: () => onPick(row) }, cells);
}

export function showTable({ rows, tracks, ranking, farEnough, hard, cardboard, rough, seed }, onPick) {
  const headings = h("tr", h("th"), h("th.who", "Entrant"), HEADINGS.map((heading) => h("th", heading)));
  table.replaceChildren(headings, ...rows.map((row) => tableRow(row, onPick)));
  const term = (word, meaning) => h("p", h("b", word), " ", meaning);
  fill(notes,
    h("h3", `${tracks} ${hard ? "hard" : cardboard ? "cardboard" : "ordinary"} tracks${rough ? ", rough robots" : ""}`),
    h("p", h("b", ranking)),
    rows.map(({ error }) => error && h("p.failed", error)),
    h("p", "Pick a row to watch its worst run."),
    rows.some(({ closeBehind }) => closeBehind) && term("≈", "The gap to the row above is within the noise: on other tracks they might swap."),
    rows.flatMap(({ name, remarks }) => remarks.map((remark) => h("p.warning", `${shownName(name)} ${remark}`))),
    h("div.hint",
      h("p", `Each run counts once, so the four counts add up to ${tracks}.`),
      term("Slow:", `under ${farEnough} cm.`),
      term("Stopped:", "gave up, or came too near a wall."),
      term("Crashed:", "touched a wall."),
      term("Distance:", "the mean, along the track."),
      term("Offset:", "from the middle of the track."),
      term("Seed:", `${seed}, which chose the tracks.`)));
}
