// A race for an audience, in three views: choosing the entrants, watching a track, and the table.

import { h } from "../dom.js";
import { latest, on, send } from "../link.js";
import { entrantsView, entry, reasons, whoCanRace } from "../race/entrants.js";
import { shownName } from "../race/names.js";
import { showTable, tableView } from "../race/table.js";
import { play, title, watchView } from "../race/watch.js";

const VIEWS = { Entrants: entrantsView, Watch: watchView, Table: tableView };
let shown = "Entrants";

const switches = Object.keys(VIEWS).map((name) => h("button", { id: `race-${name}`, onclick: () => show(name) }, name));
const start = h("button.main", { id: "race" });
const cancel = h("button", { id: "cancel-race", onclick: () => send("cancel_race") }, "Cancel");
const progress = h("progress", { value: 0, ariaLabel: "Progress" });
const project = h("button", { id: "full-screen" }, "Full screen");
const failure = h("p.box.warning", { role: "alert", hidden: true });
const news = h("p.warning", { id: "race-news" });

start.onclick = () => {
  [failure.hidden, progress.value] = [true, 0];
  const { names, tracks, kind, rough } = entry();
  send("race", names, tracks, kind, rough);
};
// The whole page, so that STOP stays in view.
project.onclick = () => (document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen());
document.addEventListener("fullscreenchange", () => (project.textContent = document.fullscreenElement ? "Leave full screen" : "Full screen"));

function show(name) {
  shown = name;
  draw();
}

/** How the folder differs from the race that is on show. */
function whatIsNew() {
  const { newSinceRace, changedSinceRace } = latest.state;
  const list = (title, names) => names.length > 0 && `${title}: ${names.map(shownName).join(", ")}.`;
  const absent = whoCanRace().filter((name) => newSinceRace.includes(name));
  const lists = [list("Came too late for this race", absent), list("Changed or removed since", changedSinceRace)];
  return [...lists.filter(Boolean), ...reasons(newSinceRace)].join(" ");
}

function draw() {
  const { state, league } = latest;
  if (!state) return;
  Object.entries(VIEWS).forEach(([name, view], place) => {
    view.hidden = name !== shown;
    Object.assign(switches[place], { ariaPressed: String(name === shown), disabled: !league && view !== entrantsView });
  });
  const count = entry().names.length;
  start.textContent = count ? `Race ${count} on new tracks` : "Race";
  start.disabled = state.racing || !count;
  progress.hidden = cancel.hidden = !state.racing;
  title.hidden = shown !== "Watch" || state.racing;
  news.textContent = shown === "Entrants" ? "" : whatIsNew();
  news.hidden = !news.textContent;
}

function watchWorstRun({ name, worst }) {
  play(worst, name);
  show("Watch");
}

on("league", (league) => {
  showTable(league, watchWorstRun);
  show(league.rows[0].error ? "Table" : "Watch");
});
on("progress", ({ job, share }) => job === "race" && (progress.value = share));
on("failed", ({ job, why }) => job === "race" && Object.assign(failure, { textContent: why, hidden: false }));
on("state", draw);
on("entry", draw);
on("enter", () => show("Entrants"));

export default [h("div.row.top.race-bar", start, progress, cancel, title, h("div.switch.push", switches), project), failure, ...Object.values(VIEWS), news];
