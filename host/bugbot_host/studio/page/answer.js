// A net's answer as a picture, and the choice of net. Several tabs show both.

import { chart } from "./chart.js";
import { BLUE, ORANGE, fill, h, percent } from "./dom.js";
import { chosenNet, nets, on, send } from "./link.js";
import { dropDown, fillList } from "./list.js";
import { whyOutOfDate } from "./shelf.js";

/** The name is written on the bar, so that it has the whole width. */
function bar(name, share, kind = "") {
  return h(`div.bar${kind}`, h("i", { style: { width: percent(share) } }), h("span", name), h("span", percent(share)));
}

/** Returns an element, and the function that shows an answer in it. */
export function answerView() {
  const bars = h("div.bars");
  const bump = h("canvas.grow", { role: "img", ariaLabel: "The steering bump", hidden: true });
  const element = h("div.stack.grow.answer", bump, bars);
  const show = (net) => {
    element.hidden = !net;
    if (!net) return;
    const sure = net.confidence >= 0.5;
    const labels = net.labels?.map((label, at) => bar(String(label), net.shares[at], label === net.answer ? ".best" : ""));
    fill(bars, labels, bar(sure ? "confidence" : "do not trust", net.confidence, sure ? ".sure" : ".unsure"));
    bars.classList.toggle("many", labels?.length > 6);
    bump.hidden = !net.bump;
    if (!net.bump) return;
    const x = net.bump.map((_, output) => output);
    const lines = [
      { name: `the ${x.length} outputs`, colour: BLUE, x, y: net.bump },
      { name: `closest tidy bump: steer ${net.answer.toFixed(2)}`, colour: ORANGE, x, y: net.best },
    ];
    chart(bump, { lines, xRange: [0, x.length - 1], yRange: [-0.15, 1.1], ticks: [], ends: ["◀ left", "right ▶"] });
  };
  return [element, show];
}

export function netChooser() {
  const list = dropDown({ onchange: () => send("use_model", list.value) });
  const warning = h("span.warning", { hidden: true });
  on("state", ({ model }) => {
    fillList(list, nets().map(({ name }) => name), model, nets().length ? "choose one" : "none yet");
    const net = chosenNet();
    warning.textContent = net?.problem ?? (net?.outOfDate ? whyOutOfDate(net) : "");
    warning.hidden = !warning.textContent;
  });
  return h("div.row", h("label", "Net", list), warning);
}
