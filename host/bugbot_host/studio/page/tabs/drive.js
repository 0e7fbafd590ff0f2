// Drive by hand, record it, and take turns with a net.

import { answerView, netChooser } from "../answer.js";
import { NO_CAMERA } from "../camera.js";
import { controls, isPressed, press, whileHeld } from "../controls.js";
import { h } from "../dom.js";
import { chosenNet, latest, liveFrame, nets, on, send } from "../link.js";
import { dropDown, fillList } from "../list.js";
import { noCable, opener } from "./no_cable.js";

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
const recordingAdvice = h("p.hint", { id: "recording-advice" });
const record = h("button.main", { id: "record", onclick: () => send(liveFrame().recording ? "finish_recording" : "record") });
const drop = h("button", { id: "drop", onclick: () => send("drop_last") }, "Drop the last 5 s ", h("kbd", "Backspace"));
addEventListener("keydown", (event) => event.code === "Backspace" && latest.tab === "Drive" && !event.repeat && drop.click());

const netDrives = () => liveFrame().driver === "the net";
const handOver = h("button.main", { id: "hand-over" });
handOver.onclick = () => (netDrives() ? send("take_back") : send("hand_over", controls.speed));
const netAdvice = h("p.hint", { id: "net-advice" });
const [answer, showAnswer] = answerView();

function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function whatToRecord() {
  const world = latest.state?.robot.ownSimulator ? latest.state.robot.world : null;
  if (liveFrame().picture && world?.track?.painted) return "Record two minutes along the road, pictures and all. Then go to Train.";
  if (world && !world.track) return "Choose the track world, above the map. Then record two minutes of laps, and go to Train.";
  return "Record two minutes of laps, and go to Train.";
}

function aboutRecording() {
  const { recording, keepsPictures } = latest.frame ?? {};
  if (recording && latest.closed) return `The studio closed while it was saving to ${recording.name}. The last second may be missing.`;
  if (liveFrame().recording) return `Saving to ${recording.name}${keepsPictures ? ", with pictures" : ""}.`;
  return latest.state?.recorded ?? whatToRecord();
}

const lacksCamera = () => Boolean(chosenNet()?.camera && !latest.state.robot.hasCamera);

// A classifier drives by a move for each label.
const moves = h("div.moves");
const lacksMoves = () => latest.state?.moves?.chosen.some(([, move]) => !move);
function moveChooser(label, place) {
  const list = dropDown({ id: `move-${place}`, onchange: () => send("set_move", label, list.value) });
  return h("label", h("span", label), list);
}

on("state", (state) => {
  const chosen = state.moves?.chosen ?? [];
  const labels = chosen.map(([label]) => label);
  const shown = [...moves.children].map((each) => each.firstChild.textContent);
  // Making them afresh would shut one that is open.
  if (labels.join("\n") !== shown.join("\n")) moves.replaceChildren(...labels.map(moveChooser));
  chosen.forEach(([, move], place) => fillList(moves.children[place].lastChild, state.moves.all, move, "choose a move"));
});

function aboutTheNet({ netStopped, correcting, recording }) {
  const why = netStopped ? `The net stopped because ${netStopped}. ` : "";
  if (!chosenNet()) return why + (nets().length ? "Choose a net." : "There is no net yet. Record a drive, then train one.");
  if (lacksCamera()) return NO_CAMERA;
  if (lacksMoves()) return "Choose what the robot should do when it sees each label.";
  const { world, ownSimulator } = latest.state.robot;
  if (chosenNet().camera && ownSimulator && !world.track?.painted && !netDrives()) return `${why}This net steers by sight. Choose a road, above the map.`;
  if (netDrives()) return "Any driving key takes over, and your corrections are recorded.";
  if (correcting) return `${why}What you drive now is recorded${recording ? "" : " as corrections"}. Or let the net drive again.`;
  return why || "Once it drives, any driving key takes over, and your corrections are recorded.";
}

function draw() {
  if (latest.tab !== "Drive") return;
  const { recording, net } = liveFrame();
  const seconds = recording?.seconds ?? 0;
  say(clock, `${recording ? "● " : ""}${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`);
  clock.classList.toggle("live", Boolean(recording));
  say(record, recording ? "Finish recording" : "Record");
  [record.disabled, drop.disabled] = [!liveFrame().grid, !recording];
  say(recordingAdvice, aboutRecording());
  say(handOver, netDrives() ? "Take it back" : "Let the net drive");
  handOver.disabled = !netDrives() && (!chosenNet() || Boolean(chosenNet().problem) || lacksMoves() || lacksCamera());
  say(netAdvice, aboutTheNet(liveFrame()));
  netAdvice.className = liveFrame().netStopped || lacksMoves() || lacksCamera() ? "warning" : "hint";
  showAnswer(net);
}
for (const news of ["frame", "state", "closed", "tab"]) on(news, draw);

export default [
  h(
    "div.columns",
    h("div.box.stack", h("h3", "You drive"), h("div.pad", keys), h("label", "Speed", speed, speedShown),
      h("p.hint", "Hold the keys, or push a gamepad's stick. Let go to stop.")),
    h("div.box.stack", h("h3", "Record a drive to learn from"), clock, h("div.row", record, drop), recordingAdvice),
  ),
  noCable,
  h("div.box.stack", { id: "net-drives" },
    h("div.row", h("h3", "The net drives"), netChooser(), h("div.row.push", opener, handOver)), netAdvice, moves, answer),
];
