// Every net on the same unseen tracks: ghosts on the first, and the league table.

import { BLUE, GREEN, INK, ORANGE, PINK, RED, SKY, chips, disc, emptyTab, fill, goTo, h, line } from "../dom.js";
import { latest, on, send } from "../link.js";
import { drawWorld } from "../map.js";

const TRACKS = 20;
const TIMES_FASTER = 4;
const COLOURS = [BLUE, ORANGE, GREEN, PINK, SKY, RED, INK];
const leftOut = new Set();
let league = null;
let began = 0;
let seed = 0;

const racers = () => latest.state.models.filter(({ kind }) => kind === "steering").map(({ name }) => name);
const shortName = (name) => name.replace(/\.json$/i, "");
const colour = (place) => COLOURS[place % COLOURS.length];

const hard = h("button.chip", { id: "hard", ariaPressed: "false", onclick: () => (hard.ariaPressed = String(hard.ariaPressed !== "true")) }, "Hard tracks");
const start = h("button.main", { id: "race" });
start.onclick = () => {
  if (latest.state.job) send("cancel");
  else send("race", racers().filter((name) => !leftOut.has(name)), TRACKS, hard.ariaPressed === "true", seed++);
};
const progress = h("progress", { value: 0, ariaLabel: "Progress" });
const [entries, table, nothingYet] = [h("div.row"), h("table.league"), h("div.stack.grow")];
const canvas = h("canvas", { role: "img", ariaLabel: "The nets racing" });
const arena = h("div.race.grow", canvas, table);
const project = h("button.push", { onclick: () => arena.requestFullscreen() }, "Full screen");
const bar = h("div.row", start, entries, hard, progress, project);

function animate(now) {
  requestAnimationFrame(animate);
  if (latest.tab !== "Race" || !league) return;
  const points = league.ghosts[0].path.length;
  const step = Math.floor((Math.max(now - began, 0) * TIMES_FASTER) / 1000 / league.step) % Math.ceil(points * 1.15);
  const { pen, at, scale, em } = drawWorld(canvas, league.world, league.ghosts[0].path[Math.min(step, points - 1)]);
  league.ghosts.forEach(({ path }, place) => line(pen, path.slice(0, step + 1).map(at), `${colour(place)}88`, 2));
  league.ghosts.forEach(({ name, path, crash }, place) => {
    const [x, y] = at(path[Math.min(step, points - 1)]);
    disc(pen, [x, y], Math.max(4 * scale, 7), colour(place));
    Object.assign(pen, { font: `700 ${em * 1.1}px system-ui, sans-serif`, textAlign: "center", strokeStyle: "white", lineWidth: 4 });
    for (const write of ["strokeText", "fillText"]) pen[write](shortName(name), x, y + em * [-1.1, 1.8, -2.3, 3][place % 4]);
    if (crash) pen.fillText("✕", at(crash)[0], at(crash)[1] + em / 3);
  });
}
requestAnimationFrame(animate);

function draw() {
  if (!latest.state) return;
  bar.hidden = !racers().length;
  fill(entries, chips("racer", racers(), leftOut, draw));
  start.textContent = latest.state.job ? "Cancel" : "Race";
  progress.hidden = latest.state.job !== "race";
  [arena.hidden, project.hidden, nothingYet.hidden] = [!league, !league, Boolean(league)];
  fill(nothingYet, racers().length
    ? emptyTab("Ready to race", `Each net drives the same ${TRACKS} tracks, none of which it has seen. To race a friend, copy their .json file into this folder.`)
    : emptyTab("No steering nets yet", "Record a drive and train a net to steer. Then it can race.", goTo("Train", "Train a net")));
}

on("done", (result) => {
  if (result.job !== "race") return;
  [league, began] = [result, performance.now()];
  const rows = league.models.map(({ name, clean, distance, offset }, place) =>
    h("tr", h("td", place + 1), h("td.who", h("span.dot", { style: { background: colour(place) } }), shortName(name)),
      h("td", `${clean}/${league.tracks}`), h("td", `${Math.round(distance)}`), h("td", offset.toFixed(1))));
  fill(table, h("tr", h("th"), h("th.who", "Net"), ["Clean runs", "Distance, cm", "Offset, cm"].map((name) => h("th", name))), rows);
  draw();
});
on("progress", ({ job, share }) => job === "race" && (progress.value = share));
on("state", draw);

export default [bar, arena, nothingYet];
