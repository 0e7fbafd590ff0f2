// One button, two curves and an honest score.

import { chart } from "../chart.js";
import { BLUE, ORANGE, chips, emptyTab, fill, goTo, h, percent } from "../dom.js";
import { latest, nets, on, recordings as shelved, send } from "../link.js";
import { dropDown, fillList } from "../list.js";

const KINDS = { classifier: "Name what it sees", steering: "Steer" };
const MOST_POINTS_DRAWN = 500;
const results = {};
const failures = {}; // why the last training of each kind gave no net
const curves = { classifier: [], steering: [] }; // [training loss, held-out figure] for each epoch
const leftOut = new Set();
let chosenKind = null;

const kind = () => chosenKind ?? (shelved().length && !latest.state.sampleCount ? "steering" : "classifier");
const numberBox = (id, step) => h("input", { id, type: "number", min: 0, step, placeholder: "auto" });
const AUTO = "auto";
const knobs = {
  hidden: numberBox("hidden", 1), epochs: numberBox("epochs", 1), rate: numberBox("rate", "any"),
  scaling: dropDown({ id: "scaling" }), recipe: dropDown({ id: "recipe" }),
};
fillList(knobs.recipe, [AUTO, "lesson"], AUTO);
const knobLabels = Object.entries(knobs).map(([name, knob]) => h("label", name, knob));

const name = h("input", { id: "net-name", type: "text", size: 12, maxLength: 60 });
const start = h("button.main", { id: "train", onclick: trainOrCancel });
const progress = h("progress", { value: 0, ariaLabel: "Progress" });
const stage = h("span.hint");
const [kinds, data, scores, advice, nothingYet] = [h("div.row"), h("div.row"), h("div.row"), h("div.stack"), h("div.stack.grow")];
const charts = [0, 1].map(() => h("canvas", { role: "img", ariaLabel: "Learning curve" }));
const work = h(
  "div.stack.grow",
  h("div.row", start, h("label", "Save as", name), progress, stage),
  h("details", h("summary", "The lesson's knobs"), h("div.row", { style: { marginTop: ".5rem" } }, knobLabels)),
  scores, h("div.charts", charts), advice,
);

function trainOrCancel() {
  if (latest.state.job) return send("cancel");
  const settings = Object.entries(knobs).map(([key, { type, value }]) => [key, value && value !== AUTO ? (type === "number" ? Number(value) : value) : null]);
  chosenKind = kind();
  curves[chosenKind] = [];
  results[chosenKind] = failures[chosenKind] = null;
  progress.value = 0;
  stage.textContent = "Starting";
  const recordings = shelved().map((each) => each.name).filter((each) => !leftOut.has(each));
  send("train", chosenKind, name.value.trim() || name.placeholder, Object.fromEntries(settings), recordings);
}

const score = (figure, meaning, plain) => h(plain ? "div.score.plain" : "div.score", h("b", figure), meaning);

function scoresOf(result) {
  if (result.kind === "steering") {
    const against = `off the driver's steering; always straight is ${result.straight_error.toFixed(2)} off`;
    return [
      ...Object.entries(result.trials).map(([tracks, clean]) => score(percent(clean), `clean runs: ${tracks}`)),
      score(result.error.toFixed(2), against, true),
    ];
  }
  if (!result.held_out) return [score(percent(result.training_accuracy), "right on its own samples, which proves little")];
  return [
    score(percent(result.accuracy), "right on samples that it never saw"),
    score(percent(result.held_out.always_guess), "by always guessing one label", true),
    score(percent(result.nearest_neighbour), "by copying the nearest sample", true),
  ];
}

function drawCurves() {
  const points = curves[kind()];
  const best = points.reduce((least, [, value], index) => (value < points[least][1] ? index : least), 0);
  // Drawing every epoch of a long training would freeze the page, and STOP with it.
  const stride = Math.ceil(points.length / MOST_POINTS_DRAWN);
  const x = points.map((_, index) => index + 1).filter((epoch) => (epoch - 1) % stride === 0);
  const [training, heldOut] = [0, 1].map((column) => x.map((epoch) => points[epoch - 1][column]));
  const lines = [
    { name: "loss on the training data", colour: BLUE, x, y: training },
    { name: kind() === "steering" ? "error on the held-out stretch" : "loss on held-out samples", colour: ORANGE, x, y: heldOut },
  ];
  // A classifier's two curves share their units, and so a chart. A steering net's do not.
  const groups = kind() === "steering" ? [[lines[0]], [lines[1]]] : [lines];
  charts[0].parentNode.hidden = !points.length;
  charts.forEach((canvas, place) => (canvas.hidden = !groups[place] || !points.length));
  groups.forEach((group, place) => {
    const top = group.flatMap(({ y }) => y).reduce((most, value) => Math.max(most, value), 1e-3);
    const marks = group.includes(lines[1]) && points[best]?.[1] != null ? [[best + 1, points[best][1], `best: epoch ${best + 1}`]] : [];
    const ticks = [0, top / 2, top].map((value) => [value, value.toFixed(2)]);
    chart(charts[place], { lines: group, xRange: [1, points.length], yRange: [0, top], ticks, marks, ends: ["epoch 1", `${points.length}`] });
  });
}

function chooseKind(chosen) {
  chosenKind = chosen;
  draw();
}

function draw() {
  const { state } = latest;
  if (latest.tab !== "Train" || !state) return;
  const steering = kind() === "steering";
  fill(kinds, h("b", "Teach it to"), Object.entries(KINDS).map(([each, text]) =>
    h("button", { id: `kind-${each}`, ariaPressed: String(each === kind()), onclick: () => chooseKind(each) }, text)));
  fill(data, h("b", "From"), steering ? chips("recording", shelved().map((each) => each.name), leftOut, draw) : `${state.sampleCount} samples in ${state.samplesFile}`);
  work.hidden = data.hidden = !(steering ? shelved().length : state.sampleCount);
  nothingYet.hidden = !work.hidden;
  fill(nothingYet, steering
    ? emptyTab("No drives yet", "Record two minutes of driving round a track. The net will learn to steer as you did.", goTo("Drive", "Record a drive"))
    : emptyTab("No samples yet", "Show the robot at least two things, from a few places each. The net will learn to tell them apart.", goTo("Label", "Label some samples")));
  fillList(knobs.scaling, [AUTO, ...state.scalings], knobs.scaling.value || AUTO);
  knobLabels.slice(2).forEach((label) => (label.hidden = steering));
  name.placeholder = kind();
  start.textContent = state.job ? "Cancel" : "Train";
  progress.hidden = stage.hidden = state.job !== kind();

  const result = results[kind()];
  const outOfDate = nets().find((model) => model.name === (result?.model ?? `${kind()}.json`))?.outOfDate;
  fill(scores, result && scoresOf(result));
  const notes = (result?.advice ?? [result?.line_in_words, ...result?.warnings ?? []]).filter(Boolean).slice(0, 3);
  const next = steering ? goTo("Drive", "Let it drive") : goTo("Explain", "See what it thinks");
  fill(
    advice,
    outOfDate && !state.job && h("p.warning", "Out of date: the data have changed since this net was trained. Train it again."),
    result && h("div.row", { style: { flexWrap: "nowrap" } }, h("ul.grow", notes.map((note) => h("li", note))), next),
    result?.notices.length > 0 && h("small", { id: "notices" }, result.notices.map((text) => h("div", text.replaceAll("\n", " · ").replace(": · ", ": ")))),
    failures[kind()] && h("div.box.stack.failure", h("h3", "It could not train"), h("p", failures[kind()])),
    !result && !state.job && !failures[kind()] && h("p.hint", "Press Train. It takes a few seconds, and you can watch it learn."),
  );
  drawCurves();
}

on("progress", (news) => {
  if (!curves[news.job]) return;
  curves[news.job] = curves[news.job].concat(news.points);
  [progress.value, stage.textContent] = [news.share, news.stage];
  if (latest.tab === "Train") drawCurves();
});
on("done", (result) => {
  if (curves[result.job]) [results[result.job], curves[result.job]] = [result, result.curves];
  draw();
});
on("failed", ({ job, why }) => (failures[job] = why));
for (const news of ["state", "tab"]) on(news, draw);
addEventListener("resize", draw);

export default [h("div.row", { style: { gap: ".6rem 2rem" } }, kinds, data), work, nothingYet];
