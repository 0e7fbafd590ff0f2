// On Explain: a net that steers by sight.

import { answerView } from "../answer.js";
import { NO_CAMERA, pictureView } from "../camera.js";
import { h } from "../dom.js";
import { ask, latest, on } from "../link.js";

const [answer, showAnswer] = answerView();
const [retina, showRetina] = pictureView("retina", "The small grey image that the net is given");
const units = h("img.picture", { id: "sight-units", alt: "Each hidden unit's weights" });
const noCamera = h("p", { id: "no-camera" }, NO_CAMERA, " Replay shows its answers to a recording with pictures.");
const [caption, whatIf] = [h("small"), h("small")];
let shownVersion = null;

export const bySight = h(
  "div.columns.by-sight.grow",
  { hidden: true },
  h("div.box.stack", h("h3", "It answers, right now"), noCamera, answer),
  h("div.box.stack", h("h3", "All that it is given"), retina, whatIf),
  h("div.box.stack", h("h3", "What each hidden unit looks for"), caption),
);

export async function showBySight({ name, version }) {
  const { hasCamera, ownSimulator } = latest.state.robot;
  noCamera.hidden = hasCamera;
  whatIf.textContent = "The camera's picture, small and grey. It uses no distances, so there are no zones to drag."
    + (ownSimulator ? " Drag the robot off the road instead." : "");
  if (version === shownVersion) return;
  const drawn = await ask("units_picture", name);
  shownVersion = drawn && version;
  if (drawn) caption.before(Object.assign(units, { src: drawn.picture }));
  else units.remove();
  caption.textContent = drawn?.caption.replace(/^.*?\. /, "") ?? ""; // its first sentence is our heading
}

on("frame", (frame) => {
  if (latest.tab !== "Explain" || bySight.hidden) return;
  showRetina(frame.retina);
  showAnswer(frame.retina && frame.net);
});
