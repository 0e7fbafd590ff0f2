// Look inside the net: its answer now, its answer if..., what its units look for, and what it mixes up.

import { answerView, netChooser } from "../answer.js";
import { emptyTab, fill, goTo, h } from "../dom.js";
import { NO_RETURN, paint } from "../heat.js";
import { ask, chosenNet, latest, nets, on, oneAtATime } from "../link.js";
import { learntFrom } from "../shelf.js";
import { bySight, showBySight } from "./by_sight.js";
import { mixUps, showMixUps } from "./mix_ups.js";

const FURTHEST_DRAG = 120; // cm; the top of a slider means no return
let imagined = null; // the 16 readings, once a zone has been dragged
let activity = [];

const [answer, showAnswer] = answerView();
const title = h("h3");
const backToLive = h("button.push.slim", { id: "live", onclick: () => (imagined = null) }, "Back to live");
const [units, origin, nothingYet] = [h("div.units"), h("small.origin"), h("div.stack.grow")];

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
  const net = imagined && chosenNet() && !inside.hidden && (await ask("what_if", chosenNet().name, imagined));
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

const inside = h(
  "div.columns.explain.grow",
  h("div.box.stack", title, answer),
  h("div.box.stack", h("div.row", h("h3", "What if? Drag a zone"), backToLive), h("div.zones", zones.map(({ label }) => label))),
  h("div.box.stack.hidden-units", h("h3", "What each hidden unit looks for"), units,
    h("small", "Orange zones excite a unit when they read far, blue ones when near. The bar is how active it is.")),
  mixUps,
);

const draw = oneAtATime(async () => {
  if (latest.tab !== "Explain" || !latest.state) return;
  const net = chosenNet();
  const isUsable = Boolean(net) && !net.problem;
  [inside.hidden, bySight.hidden, nothingYet.hidden] = [!isUsable || net.camera, !isUsable || !net.camera, isUsable];
  fill(nothingYet, nets().length
    ? emptyTab(net ? "Choose another net" : "Choose a net", "Pick one above, to watch it think.")
    : emptyTab("No net yet", "Train one, then come back to watch it think.", goTo("Train", "Train a net")));
  origin.textContent = !isUsable || net.outOfDate ? "" : learntFrom(net);
  if (!bySight.hidden) await showBySight(net);
  if (inside.hidden) return;

  mixUps.hidden = net.kind !== "classifier";
  if (!mixUps.hidden) showMixUps(net, await ask("history", net.name));

  const weights = (await ask("weights", net.name)) ?? [];
  // The more units there are, the smaller each is drawn, so that they all fit.
  const columns = Math.ceil(Math.sqrt(Math.max(weights.length, 12) * (mixUps.hidden ? 2 : 1)));
  units.style.gridTemplateColumns = `repeat(${columns}, 1fr)`;
  fill(units, weights.map((unit) => h("div", unitPicture(unit), h("b"))));
  activity = units.querySelectorAll("b"); // fill keeps the older ones, if they look the same
  imagine();
});

on("frame", ({ readings, net }) => latest.tab === "Explain" && !inside.hidden && !imagined && show(readings, net));
for (const news of ["state", "tab"]) on(news, draw);

const chooser = netChooser();
chooser.append(origin);

export default [chooser, inside, bySight, nothingYet];
