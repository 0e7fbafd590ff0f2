// Playing one track, beside the order as it stands at that moment.

import { fill, h } from "../dom.js";
import { ask, latest, on } from "../link.js";
import { fitted } from "./fitted.js";
import { badge, shownName } from "./names.js";
import { drawTrack, pointAt } from "./track.js";

const TIMES_FASTER = 4;
const REST_MS = 2500; // at the end of a track, before the next
const REORDER_MS = 700; // any oftener, and a close race could not be read
const SETTLING_FRAMES = 40; // for the tags to find their places, after which a still picture is left alone

let shown = null; // the track's number, the entrant who is picked, and the server's view of both
let lines = []; // of the order: each entrant's row of the table, and its elements
let [time, playing, lastFrameAt, endedAt, orderedAt, requests] = [0, true, 0, 0, 0, 0];
let [drawn, framesStill] = ["", 0];

const canvas = h("canvas", { role: "img", ariaLabel: "The race from above" });
export const title = h("h3", { id: "race-title" });
const [clock, strip, order] = [h("b.clock"), h("div.tracks", { role: "group", ariaLabel: "Track" }), h("div.order")];
const everyone = h("button.slim", { id: "race-everyone", onclick: () => play(shown.track, null) }, "Show everyone");
const pause = h("button", { id: "race-pause" });
const scrub = h("input", { id: "race-time", type: "range", step: 0.1, ariaLabel: "Time" });
const key = h("span.hint", h("b.crashed", "✕"), " touched ", h("b.stopped", "■"), " stopped");
const player = h("div.stack", h("div.grow.stage", canvas), h("div.row", pause, scrub, clock, key, everyone));
export const watchView = h("div.grow.watch", strip, player, fitted(order));

pause.onclick = () => {
  if (!playing && time >= shown?.seconds) time = 0;
  playing = !playing;
};
scrub.oninput = () => ([time, playing] = [scrub.valueAsNumber, false]);

/** Play a track from its start. `picked` is the name of an entrant to single out, or null. */
export async function play(track, picked) {
  const request = ++requests;
  const view = await ask("race_track", track, picked);
  if (!view || request !== requests) return;
  [shown, time, playing, orderedAt, drawn] = [{ ...view, track, picked }, 0, true, 0, ""];
  const { rows, tracks } = latest.league;
  const own = rows.find(({ name }) => name === picked);
  title.textContent = own ? verdict(own, track) : `Track ${track + 1} of ${tracks}`;
  [everyone.hidden, scrub.max] = [!own, view.seconds];
  fill(strip, Array.from({ length: tracks }, (_, each) => trackButton(each, own)));
  lines.forEach(({ row, button }) => (button.ariaPressed = String(row === own)));
}

function verdict({ name, outcomes, worst }, track) {
  const { touches, stop } = shown.runs[name];
  const when = (touches[0] ?? stop)?.time.toFixed(1);
  return `${shownName(name)}${track === worst ? "’s worst run" : ""}, track ${track + 1}: ${outcomes[track]}${when ? ` after ${when} s` : ""}`;
}

/** While an entrant is picked, each track's button has the colour of its outcome there. */
function trackButton(track, own) {
  const outcome = own?.outcomes[track] ?? "";
  const onclick = () => play(track, shown.picked);
  return h("button", { id: `race-track-${track + 1}`, className: outcome, title: outcome, ariaPressed: String(track === shown.track), onclick }, track + 1);
}

function orderLine(row) {
  const [place, mark, distance] = [h("b"), h("b"), h("span")];
  const button = h("button", { onclick: () => play(row.worst, row.name) }, place, badge(row), h("span.name", shownName(row.name)), mark, distance);
  return { row, button, place, mark, distance };
}

function showOrder(now) {
  for (const line of lines) {
    const run = shown.runs[line.row.name];
    const state = run.touches[0]?.time <= time ? "crashed" : run.stop?.time <= time ? "stopped" : "";
    line.covered = pointAt(run, time / shown.step)[2];
    line.distance.textContent = `${Math.round(line.covered)} cm`;
    Object.assign(line.mark, { className: state, textContent: { crashed: "✕", stopped: "■" }[state] ?? "" });
  }
  if (playing && time < shown.seconds && now - orderedAt < REORDER_MS) return;
  orderedAt = now;
  // The rows change places by their style, so that a click or the keyboard's focus is never lost.
  const tops = lines.map(({ button }) => button.offsetTop);
  const sorted = lines.toSorted((a, b) => b.covered - a.covered);
  sorted.forEach(({ button, place, covered }, at) => {
    [button.style.order, place.textContent] = [at + 1, sorted.findIndex((each) => each.covered === covered) + 1];
  });
  lines.forEach(({ button }, at) => {
    const jump = tops[at] - button.offsetTop;
    if (jump) button.animate({ translate: [`0 ${jump}px`, "0 0"] }, REORDER_MS / 3);
  });
}

function advance(now) {
  if (time < shown.seconds) {
    time = Math.min(time + (Math.min(now - lastFrameAt, 250) / 1000) * TIMES_FASTER, shown.seconds);
    endedAt = now;
  } else if (shown.picked || shown.track + 1 === latest.league.tracks) {
    playing = false;
  } else if (now - endedAt > REST_MS) {
    endedAt = Infinity;
    play(shown.track + 1, null);
  }
}

function animate(now) {
  requestAnimationFrame(animate);
  if (shown && canvas.clientWidth) {
    if (playing) advance(now);
    const label = playing ? "Pause" : "Play";
    if (pause.textContent !== label) pause.textContent = label;
    [scrub.value, clock.textContent] = [time, `${time.toFixed(1)} s`];
    const moment = `${shown.track} ${shown.picked} ${time} ${canvas.clientWidth} ${canvas.clientHeight}`;
    [drawn, framesStill] = [moment, moment === drawn ? framesStill + 1 : 0];
    if (framesStill < SETTLING_FRAMES) {
      drawTrack(canvas, shown, time, lines.map(({ row }) => row));
      showOrder(now);
    }
  }
  lastFrameAt = now;
}
requestAnimationFrame(animate);

on("league", ({ rows }) => {
  const failed = rows.filter(({ error }) => error);
  shown = null;
  lines = rows.filter(({ error }) => !error).sort((a, b) => (a.name < b.name ? -1 : 1)).map(orderLine);
  order.replaceChildren(...lines.map(({ button }) => button), ...(failed.length ? [h("p.failed", `Could not run: ${failed.map(({ name }) => shownName(name)).join(", ")}. Table says why.`)] : []));
  play(0, null);
});
