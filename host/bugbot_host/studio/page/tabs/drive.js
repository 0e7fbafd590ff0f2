// Drive by hand, record it, and take turns with a net.

import { answerView, netChooser } from "../answer.js";
import { controls, isPressed, press, whileHeld } from "../controls.js";
import { h } from "../dom.js";
import { chosenNet, latest, nets, on, send } from "../link.js";

const PAD = [
  ["KeyQ", "⇠", "Q slide"], ["ArrowUp", "↑", "W"], ["KeyE", "⇢", "E slide"],
  ["ArrowLeft", "←", "A"], ["ArrowDown", "↓", "S"], ["ArrowRight", "→", "D"],
];

const keys = PAD.map(([code, arrow, name]) =>
  whileHeld(h("button", { tabIndex: -1 }, arrow, h("small", name)), (down) => press(code, down)),
);
on("keys", () => keys.forEach((key, place) => key.classList.toggle("down", isPressed(PAD[place][0]))));

const speedShown = h("b", `${controls.speed}%`);
const speed = h("input.grow", { id: "speed", type: "range", min: 10, max: 100, step: 10, value: controls.speed });
speed.oninput = () => {
  controls.speed = speed.valueAsNumber;
  speedShown.textContent = `${controls.speed}%`;
};

const clock = h("p.big", "0:00");
const recordingAdvice = h("p.hint");
const record = h("button.main", { id: "record", onclick: () => send(latest.frame?.recording ? "finish_recording" : "record") });
const drop = h("button", { id: "drop", onclick: () => send("drop_last") }, "Drop the last 5 s ", h("kbd", "Backspace"));
addEventListener("keydown", (event) => event.code === "Backspace" && latest.tab === "Drive" && drop.click());

const netDrives = () => latest.frame?.driver === "the net";
const handOver = h("button.main", { id: "hand-over" });
handOver.onclick = () => (netDrives() ? send("let_go") : send("hand_over", controls.speed));
const netAdvice = h("p.hint");
const [answer, showAnswer] = answerView();

function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function whatToRecord() {
  const world = latest.state?.robot.world;
  if (world?.name.startsWith("road")) return "A road has no walls to sense. Choose the track world, or use bugbot record --camera.";
  if (world && !world.track) return "Choose the track world, above the map. Then record two minutes of laps, and go to Train.";
  return "Record two minutes of laps, and go to Train.";
}

on("frame", ({ recording, net }) => {
  if (latest.tab !== "Drive") return;
  const seconds = recording?.seconds ?? 0;
  say(clock, `${recording ? "● " : ""}${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`);
  clock.classList.toggle("live", Boolean(recording));
  say(record, recording ? "Finish recording" : "Record");
  drop.disabled = !recording;
  say(recordingAdvice, recording ? `Saving to ${recording.name}.` : whatToRecord());
  say(handOver, netDrives() ? "Take it back" : "Let the net drive");
  handOver.disabled = !netDrives() && (!chosenNet() || Boolean(chosenNet().problem));
  const advice = nets().length ? "Choose a net." : "There is no net yet. Record a drive, then train one.";
  say(netAdvice, latest.state?.model ? "Any driving key takes over, and your corrections are recorded." : advice);
  showAnswer(net);
});

export default [
  h(
    "div.columns",
    h("div.box.stack", h("h3", "You drive"), h("div.pad", keys), h("label", "Speed", speed, speedShown),
      h("p.hint", "Hold the keys, or push a gamepad's stick. Let go to stop.")),
    h("div.box.stack", h("h3", "Record a drive to learn from"), clock, h("div.row", record, drop), recordingAdvice),
  ),
  h("div.box.stack.grow", h("div.row", h("h3", "The net drives"), netChooser(), h("span.push", handOver)), netAdvice, answer),
];
