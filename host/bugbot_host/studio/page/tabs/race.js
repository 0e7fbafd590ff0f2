// Every net on the same unseen tracks: ghosts on the first, and the league table.

import { BLUE, GREEN, INK, ORANGE, PINK, RED, SKY, chips, disc, emptyTab, fill, goTo, h, line } from "../dom.js";
import { announce, latest, nets, on, send } from "../link.js";
import { drawWorld } from "../map.js";

const TRACKS = 20;
const TIMES_FASTER = 4;
const COLOURS = [BLUE, ORANGE, GREEN, PINK, SKY, RED, INK];
const leftOut = new Set();
let league = null;
let began = 0;

const racers = () => nets().filter(({ kind, problem }) => kind === "steering" && !problem).map(({ name }) => name);
const shortName = (name) => name.replace(/\.json$/i, "");
const colour = (place) => COLOURS[place % COLOURS.length];

const hard = h("button.chip", { id: "hard", ariaPressed: "false", onclick: () => (hard.ariaPressed = String(hard.ariaPressed !== "true")) }, "Hard tracks");
const start = h("button.main", { id: "race" });
start.onclick = () => {
  if (latest.state.racing) send("cancel_race");
  else send("race", racers().filter((name) => !leftOut.has(name)), TRACKS, hard.ariaPressed === "true", league ? league.seed + 1 : 0);
};
const progress = h("progress", { value: 0, ariaLabel: "Progress" });
const [entries, table, nothingYet] = [h("div.row.grow"), h("table.league"), h("div.stack.grow")];
const canvas = h("canvas", { role: "img", ariaLabel: "The nets racing" });
const arena = h("div.race.grow", canvas, table);
const absent = h("small");
const project = h("button.push", { onclick: () => arena.requestFullscreen() }, "Full screen");
const bar = h("div.row.top", start, entries, hard, progress, project);

function animate(now) {
  requestAnimationFrame(animate);
  if (latest.tab !== "Race" || !league) return;
  const points = league.ghosts[0].path.length;
  const step = Math.floor((Math.max(now - began, 0) * TIMES_FASTER) / 1000 / league.step) % Math.ceil(points * 1.15);
  const { pen, at, scale, em } = drawWorld(canvas, league.world, league.ghosts[0].path[Math.min(step, points - 1)]);
  league.ghosts.forEach(({ path }, place) => line(pen, path.slice(0, step + 1).map(at), `${colour(place)}88`, 2));
  // Each ghost wears its number from the table. The winner is drawn last, and so on top.
  for (const [place, { path, crash }] of [...league.ghosts.entries()].reverse()) {
    const here = path[Math.min(step, points - 1)];
    const hasCrashed = crash && String(here) === String(path.at(-1));
    const radius = Math.max(4 * scale, 0.8 * em);
    disc(pen, at(here), radius + 2, "white");
    disc(pen, at(here), radius, colour(place));
    Object.assign(pen, { font: `700 ${radius * 1.4}px system-ui, sans-serif`, textAlign: "center", textBaseline: "middle", fillStyle: "white" });
    pen.fillText(hasCrashed ? "✕" : place + 1, ...at(here));
  }
}
requestAnimationFrame(animate);

function draw() {
  if (!latest.state) return;
  bar.hidden = !racers().length;
  fill(entries, chips("racer", racers(), leftOut, draw));
  const unusable = nets().filter(({ problem }) => problem);
  fill(absent, unusable.length > 0 && "Cannot race: ", unusable.map(({ name, problem }) => h("abbr", { title: problem }, name)));
  start.textContent = latest.state.racing ? "Cancel" : "Race";
  progress.hidden = !latest.state.racing;
  [arena.hidden, project.hidden, nothingYet.hidden] = [!league, !league, Boolean(league)];
  fill(nothingYet, racers().length
    ? emptyTab("Ready to race", `Each net drives the same ${TRACKS} tracks, none of which it has seen. To race a friend, copy their .json file into this folder.`)
    : emptyTab("No steering nets yet", "Record a drive and train a net to steer. Then it can race.", goTo("Train", "Train a net")));
}

on("done", (result) => {
  if (result.job !== "race") return;
  [league, began] = [result, performance.now()];
  const rows = league.models.map(({ name, clean, crashed, stopped, distance, offset }, place) => {
    const number = h("span.dot", { style: { background: colour(place) } }, place + 1);
    const figures = [`${clean}/${league.tracks}`, crashed, stopped, Math.round(distance), offset.toFixed(1)];
    return h("tr", h("td.who", { title: name }, number, shortName(name)), figures.map((figure) => h("td", figure)));
  });
  const headings = ["Clean runs", "Crashed", "Gave up", "Distance in cm", "Offset in cm"];
  fill(table, h("tr", h("th.who", "Net"), headings.map((heading) => h("th", heading))), rows);
  draw();
});
on("progress", ({ job, share }) => job === "race" && (progress.value = share));
on("failed", ({ job, why }) => job === "race" && announce("notice", why));
on("state", draw);

export default [bar, arena, nothingYet, absent];
