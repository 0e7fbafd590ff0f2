// The parts that are always in view, and the tabs.

import { pictureView } from "./camera.js";
import { controls, letGoOfEverything, pressLabel } from "./controls.js";
import { $, h } from "./dom.js";
import { heatMap } from "./heat.js";
import { announce, latest, liveFrame, on, open, send } from "./link.js";
import { dropDown, fillList } from "./list.js";
import "./map.js";
import { programView } from "./program.js";
import code from "./tabs/code.js";
import drive from "./tabs/drive.js";
import explain from "./tabs/explain.js";
import files from "./tabs/files.js";
import label from "./tabs/label.js";
import { aloneAlarm } from "./tabs/no_cable.js";
import race from "./tabs/race.js";
import replay from "./tabs/replay.js";
import train from "./tabs/train.js";

const TABS = { Drive: drive, Label: label, Train: train, Explain: explain, Replay: replay, Code: code, Race: race, Files: files };
const NO_FRAME_YET = { age: Infinity, faults: [] };
const STALE_SECONDS = 0.3;
const WHY_STOPPED = {
  reboot: "The robot has restarted.",
  reconnected: "The robot is back, and is waiting.",
  wall: "A wall is too close. Back away or turn.",
  "no mat": "It cannot see the mat. Is it at an edge? If the robot is new or the floor is dark, ask your leader to set it up.",
  blocked: "It is pushing against something. Back away or turn.",
  "sensor stalled": "The range sensor has stalled.",
  "low battery": "The battery is flat. Charge it.",
  "motor fault": "The motors do not answer. Switch the robot off and on, then tell your leader.",
};

function showTab(chosen) {
  for (const name of Object.keys(TABS)) {
    $(`tab-${name}`).ariaSelected = String(name === chosen);
    $(`panel-${name}`).hidden = name !== chosen;
  }
  controls.mayDrive = ["Drive", "Label", "Explain"].includes(chosen);
  if (!controls.mayDrive && latest.keys?.length) letGoOfEverything();
  pressLabel(null);
  history.replaceState(null, "", `#${chosen}`);
  announce("tab", chosen);
  send("look_again"); // for files that have come or changed meanwhile
}

for (const [name, contents] of Object.entries(TABS)) {
  $("tabs").append(h("button", { id: `tab-${name}`, role: "tab", onclick: () => showTab(name) }, name));
  $("panels").append(h("section", { id: `panel-${name}`, role: "tabpanel", ariaLabel: name }, contents));
}

const world = dropDown({ id: "world", ariaLabel: "World", onchange: () => send("choose_world", world.value) });
$("map-title").after(world);

/** For `bugbot run --watch`, the program takes the tabs' place, and no key drives. */
function showOnlyTheProgram() {
  document.body.classList.add("watching");
  for (const panel of $("panels").children) panel.hidden = true;
  $("panel-Code").remove(); // it has a view of the program too
  const again = h("button.main.push", { id: "run", onclick: () => send("run_again") }, "Run again");
  on("program", ({ running }) => (again.disabled = running));
  $("panels").append(h("section", { role: "tabpanel", ariaLabel: "Program" }, programView(again)));
  Object.assign(controls, { mayDrive: false, labels: [] });
  announce("tab", "Program");
}

on("state", ({ robot, worlds, watching }) => {
  if (watching && latest.tab !== "Program") showOnlyTheProgram();
  document.body.dataset.badge = $("badge").textContent = robot.badge;
  $("robot-name").textContent = robot.name;
  world.hidden = !worlds.choices.length;
  fillList(world, worlds.choices, worlds.shown, worlds.shown);
});

const showGrid = heatMap($("heat"));
const [camera, showPicture] = pictureView("camera", "What the camera sees");
$("eyes").prepend(camera);
let frameCameAt = 0;

on("frame", (frame) => {
  frameCameAt = performance.now();
  showGrid(frame.grid);
  showPicture(frame.picture);
  $("battery").textContent = `${frame.battery}%`;
  $("arm").hidden = !frame.latched;
  showHealth();
});

function showHealth() {
  const { frame = NO_FRAME_YET, state, closed } = latest;
  $("driver").textContent = liveFrame().driver ?? (state?.sentOff.net && !liveFrame().grid ? "not known" : "nobody");
  const age = frame.age + (performance.now() - frameCameAt) / 1000;
  if (latest.frame) $("age").textContent = age < 1 ? `${Math.round(age * 100) * 10} ms` : `${Math.round(age)} s`;
  for (const id of ["heat", "map", "camera"]) $(id).classList.toggle("stale", age > STALE_SECONDS);
  const alarms = [
    (closed || state?.lost || !WHY_STOPPED[frame.stopReason]) && aloneAlarm(),
    closed && "The studio has closed. Start it again, and open its new address.",
    state?.lost && "The robot is not answering. Trying again…",
    WHY_STOPPED[frame.stopReason],
    frame.latched && "Stopped.",
    latest.left && !liveFrame().driver && "It stopped because you left this page. Click here to go on.",
    frame.faults.length && `Not working: ${frame.faults.join(", ")}.`,
    frame.batteryLow && "The battery is low. Charge it.",
    frame.sequence === 0 && "The range sensor is starting…",
  ];
  const alarm = alarms.find(Boolean) ?? "";
  if ($("alarm").textContent !== alarm) $("alarm").textContent = alarm;
}
setInterval(showHealth, 200);

let noticeTimer;
on("notice", (text) => {
  Object.assign($("notice"), { textContent: text, hidden: false });
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => ($("notice").hidden = true), 4000 + 50 * text.length);
});
addEventListener("pointerdown", () => ($("notice").hidden = true), true); // they have moved on
on("command", (line) => {
  $("command").textContent = line.text;
  $("command-for").textContent = line.for ? `The same, in ${line.for}:` : "It";
  $("command").className = line.for ? "" : "note";
});

$("arm").onclick = () => {
  letGoOfEverything(); // a key that is still down must not set it off
  send("arm");
};

open();
showTab(Object.hasOwn(TABS, location.hash.slice(1)) ? location.hash.slice(1) : "Drive");
