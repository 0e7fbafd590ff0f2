// Look inside the net: its answer now, its answer if..., what its units look for, and what it mixes up.

import { answerView, netChooser } from "../answer.js";
import { emptyTab, fill, goTo, h } from "../dom.js";
import { NO_RETURN, paint, thumbnail } from "../heat.js";
import { ask, latest, on, oneAtATime } from "../link.js";

const FURTHEST_DRAG = 120; // cm; the top of a slider means no return
let imagined = null; // the 16 readings, once a zone has been dragged
let result = null;
let activity = [];

const [answer, showAnswer] = answerView();
const title = h("h3");
const backToLive = h("button.push", { id: "live", style: { padding: ".1rem .6rem" }, onclick: () => (imagined = null) }, "Back to live");
const [units, mixUps, mixedSamples, nothingYet] = [h("div.units"), h("div.stack"), h("div.thumbs"), h("div.stack.grow")];

function show(readings, net) {
  title.textContent = imagined ? "It would answer" : "It answers, right now";
  backToLive.disabled = !imagined;
  zones.forEach(({ label, text, slider }, zone) => {
    paint(label, readings[zone]);
    text.textContent = readings[zone] < NO_RETURN ? readings[zone] : "–";
    slider.value = readings[zone];
  });
  showAnswer(net);
  activity.forEach((bar, unit) => (bar.style.width = `${50 + 50 * (net?.hidden[unit] ?? -1)}%`));
}

const imagine = oneAtATime(async () => {
  const net = imagined && (await ask("what_if", imagined));
  if (imagined) show(imagined, net);
});

const zones = Array.from({ length: 16 }, (_, zone) => {
  const slider = h("input", { id: `zone-${zone}`, type: "range", min: 2, max: FURTHEST_DRAG, ariaLabel: `Reading ${zone}` });
  slider.oninput = () => {
    imagined ??= [...latest.frame.readings];
    imagined[zone] = slider.valueAsNumber < FURTHEST_DRAG ? slider.valueAsNumber : NO_RETURN;
    imagine();
  };
  const text = h("span");
  return { label: h("label", text, slider), text, slider };
});

function unitPicture(weights) {
  const colour = (weight) => `rgb(${weight > 0 ? "213 94 0" : "0 114 178"} / ${Math.abs(weight)})`;
  return h("span.thumb", weights.map((weight) => h("i", { style: { background: colour(weight) } })));
}

function confusion({ labels, confusion: counts }, cells) {
  const cell = (truth, row, said, column) => {
    const share = counts[row][column] / (counts[row].reduce((sum, count) => sum + count) || 1);
    const style = { background: `rgb(0 114 178 / ${share})`, color: share > 0.6 ? "white" : "" };
    const onclick = () => fill(mixedSamples, cells[truth][said].map(({ line, readings }) => h("small", thumbnail(readings), `line ${line}`)));
    const about = { style, onclick, disabled: !share, ariaLabel: `Was ${truth}, said ${said}: ${counts[row][column]}` };
    return h("td", h("button", about, counts[row][column]));
  };
  return h(
    "table.confusion",
    h("tr", h("th", "was ↓ said →"), labels.map((label) => h("th", label))),
    labels.map((truth, row) => h("tr", h("th", truth), labels.map((said, column) => cell(truth, row, said, column)))),
  );
}

const inside = h(
  "div.columns.grow",
  h("div.box.stack", title, answer),
  h("div.box.stack", { style: { gap: ".4rem" } }, h("div.row", h("h3", "What if? Drag a zone"), backToLive), h("div.zones", zones.map(({ label }) => label))),
  h("div.box.stack", h("h3", "What each hidden unit looks for"), units,
    h("small", "Orange zones excite a unit when they read far, blue ones when near. The bar is how active it is.")),
  h("div.box.stack", h("h3", "What it mixes up"), mixUps, mixedSamples),
);

const draw = oneAtATime(async () => {
  const { state } = latest;
  if (latest.tab !== "Explain" || !state) return;
  [inside.hidden, nothingYet.hidden] = [!state.model, Boolean(state.model)];
  fill(nothingYet, state.models.length
    ? emptyTab("Choose a net", "Pick one above, to watch it think.")
    : emptyTab("No net yet", "Train one, then come back to watch it think.", goTo("Train", "Train a net")));
  if (!state.model) return;
  const scored = result?.model === state.model && result.held_out;
  const isClassifier = state.models.find(({ name }) => name === state.model)?.kind === "classifier";
  const instead = isClassifier ? "Train this net again, to see which samples it mixes up." : "A steering net has no labels. The Replay tab shows where it parts from the driver.";
  fill(mixUps, scored ? [confusion(result.held_out, result.cells), h("small", "Click a number to see its samples.")] : h("p.hint", instead));
  fill(mixedSamples);
  const weights = (await ask("weights")) ?? [];
  activity = weights.map(() => h("b"));
  fill(units, weights.map((unit, place) => h("div", unitPicture(unit), activity[place])));
  imagine();
});

on("frame", ({ readings, net }) => latest.tab === "Explain" && !imagined && show(readings, net));
on("done", (done) => done.job === "classifier" && draw((result = done)));
for (const news of ["state", "tab"]) on(news, draw);

export default [netChooser(), inside, nothingYet];
