// How a practice is going: the reward at each check, the same lap before and now, and the final table.

import { chart } from "../../chart.js";
import { BLUE, ORANGE, RED, disc, h, line } from "../../dom.js";
import { drawWorld } from "../../map.js";

const REPLAY_MS = 3000; // the two robots run their laps once for each new check
const [rewards, laps] = ["The reward at each check", "A lap, before and now"].map((ariaLabel) => h("canvas", { role: "img", ariaLabel }));
const [aboutCheck, before, now] = [h("small", { id: "last-check" }), h("small.before"), h("small.now", { id: "lap-now" })];
export const checksView = h("div.checks", rewards, laps, aboutCheck, h("div.row", before, now));
let practice = {};
let [replayed, beganAt, frame] = ["", 0, 0];

const when = (rounds) => (rounds ? `round ${rounds}` : "corners learnt");
const far = (lap) => `${Math.round(lap.points.at(-1)[2])} cm`;

function drawRewards({ checks, rounds, net }) {
  const [x, y] = [checks.map((check) => check.rounds), checks.map((check) => check.reward)];
  const [low, high] = [Math.min(...y), Math.max(...y)];
  const margin = (high - low) / 4 || 0.1;
  const yRange = [low - margin, high + 2 * margin];
  const best = checks.findLast(({ isBest }) => isBest);
  chart(rewards, {
    lines: [{ name: `reward of ${net}`, colour: BLUE, x, y }],
    xRange: [0, rounds],
    yRange,
    ticks: [...new Set([low, high])].map((value) => [value, value.toPrecision(3)]),
    marks: [[best.rounds, best.reward, "best"]],
    ends: ["start", `round ${rounds}`],
  });
}

function drawLaps() {
  cancelAnimationFrame(frame);
  if (!laps.clientWidth) return;
  const share = Math.min((performance.now() - beganAt) / REPLAY_MS, 1);
  const { pen, at, em } = drawWorld(laps, practice.track, practice.before.points[0]);
  const both = [[practice.before, ORANGE, 4], [practice.now, BLUE, 2]].filter(([lap]) => lap);
  const paths = both.map(([{ points }]) => points.slice(0, Math.max(share * points.length, 1)).map(at));
  both.forEach(([, colour, width], place) => line(pen, paths[place], colour, width));
  both.forEach(([{ touches }, colour], place) => {
    if (share === 1) touches.forEach((touch) => disc(pen, at(touch), 0.25 * em, RED));
    disc(pen, paths[place].at(-1), 0.55 * em, "white");
    disc(pen, paths[place].at(-1), 0.42 * em, colour);
  });
  if (share < 1) frame = requestAnimationFrame(drawLaps);
}

export function drawChecks(news) {
  practice = news;
  checksView.hidden = !practice.checks?.length;
  if (checksView.hidden) return;
  const { rounds, clean, runs } = practice.checks.at(-1);
  aboutCheck.textContent = `${practice.checks.length > 1 ? when(rounds) : "at the start"}: ${clean} of ${runs} runs clean`;
  before.textContent = `before: ${far(practice.before)} in ${practice.before.seconds} s`;
  now.textContent = practice.now ? `${when(practice.now.rounds)}: ${far(practice.now)}` : "";
  if (replayed !== now.textContent) [replayed, beganAt] = [now.textContent, performance.now()];
  drawRewards(practice);
  drawLaps();
}

export function resultTable(rows) {
  const side = (cm) => (Math.abs(cm) < 0.5 ? "middle" : `${Math.abs(cm).toFixed(0)} cm ${cm < 0 ? "left" : "right"}`);
  const columns = {
    Reward: ({ reward }) => reward.toFixed(2),
    "cm a minute": ({ distance }) => distance.toFixed(0),
    "Keeps to": (trial) => side(trial.side),
    "Clean runs": ({ clean }) => `${clean}`,
  };
  const cells = ({ before, after }) =>
    Object.entries(columns).map(([title, text]) => h("td", `${text(before)} → `, h("b", text(after)), title === "Clean runs" && ` of ${after.runs}`));
  return [
    h("tr", h("th", "Before → after"), Object.keys(columns).map((title) => h("th", title))),
    ...rows.map((row) => h("tr", h("th", row.title), cells(row))),
  ];
}
