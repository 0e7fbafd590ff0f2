// Keys, buttons and the gamepad. Whatever is held is said again and again: if we fall silent, the robot stops.

import { $ } from "./dom.js";
import { announce, latest, liveFrame, send } from "./link.js";

const REPEAT_MS = 50;
const DEAD_ZONE = 0.2;
// ahead, turn, slide
const MOVES = {
  ArrowUp: [1, 0, 0], KeyW: [1, 0, 0], ArrowDown: [-1, 0, 0], KeyS: [-1, 0, 0],
  ArrowLeft: [0, -1, 0], KeyA: [0, -1, 0], ArrowRight: [0, 1, 0], KeyD: [0, 1, 0],
  KeyQ: [0, 0, -1], KeyE: [0, 0, 1],
};

export const controls = { speed: 30, mayDrive: true, labels: [] };
const held = new Set();
let heldLabel = null;
let driving = false;
let padMustCentre = true; // a stick that was already pushed, or is stuck, must never start the robot

const mayDriveNow = () => controls.mayDrive && document.hasFocus();

function gamepadStick() {
  const pad = [...(navigator.getGamepads?.() ?? [])].find((each) => each?.connected);
  const [turn, back] = [0, 1].map((axis) => (Math.abs(pad?.axes[axis]) > DEAD_ZONE ? pad.axes[axis] : 0));
  if (!pad || !mayDriveNow()) padMustCentre = true;
  else if (!turn && !back) padMustCentre = false;
  return padMustCentre ? [0, 0, 0] : [-back, turn, 0];
}

function sayWhatIsHeld() {
  const pushes = [gamepadStick(), ...[...held].map((code) => MOVES[code])];
  const stick = [0, 1, 2].map((axis) => pushes.reduce((sum, push) => sum + push[axis], 0));
  const wasDriving = driving;
  driving = mayDriveNow() && stick.some(Boolean);
  if (driving) send("hold", ...stick, controls.speed);
  else if (wasDriving) send("let_go");
}

export function press(code, down) {
  held[down ? "add" : "delete"](code);
  announce("keys", [...held].map((each) => String(MOVES[each])));
  sayWhatIsHeld();
}

export const isDrivingKey = (code) => code in MOVES;
export const isPressed = (code) => latest.keys?.includes(String(MOVES[code]));

export function pressLabel(label) {
  heldLabel = label;
  if (label === null) send("release_label");
  else send("press_label", label);
}

/** Makes a button act for as long as the pointer or Enter holds it down. */
export function whileHeld(button, act) {
  button.onpointerdown = () => {
    act(true);
    addEventListener("pointerup", () => act(false), { once: true });
    addEventListener("pointercancel", () => act(false), { once: true });
  };
  button.onkeydown = (event) => {
    if (event.key !== "Enter" || event.repeat) return;
    act(true);
    addEventListener("keyup", () => act(false), { once: true });
  };
  return button;
}

export function letGoOfEverything(action = "let_go") {
  held.clear();
  announce("keys", []);
  [driving, padMustCentre] = [false, true];
  pressLabel(null);
  send(action);
}

function leave() {
  if (driving || liveFrame().driver === "the net") announce("left", true);
  letGoOfEverything("leave");
}

function emergencyStop() {
  send("stop");
  announce("stops", (latest.stops ?? 0) + 1);
  letGoOfEverything();
}

const digit = ({ code }) => Number(code.match(/^(?:Digit|Numpad)([1-9])$/)?.[1]);

// The arrow keys drive, wherever the focus is. Only someone who reached a what-if slider by Tab means to move that.
let cameByTab = false;
addEventListener("pointerdown", () => (cameByTab = false), true);

// The second click of a double click would undo the first, or land on whatever took its place. So would a held Enter.
addEventListener("click", (event) => event.detail > 1 && !event.target.closest(".repeats, input, textarea") && event.stopPropagation(), true);

addEventListener("keydown", (event) => {
  if (event.key === "Tab") cameByTab = true;
  if (event.key === "Enter" && event.repeat && event.target.matches?.("button")) event.preventDefault();
  const typing = event.target.matches?.("input[type=text], input[type=number], textarea, [contenteditable]");
  // A label may have a space in it, but never at the cost of STOP.
  if (event.code === "Space" && (!typing || latest.frame?.moving)) {
    if (!typing) event.preventDefault();
    if (!event.repeat) emergencyStop();
  } else if (event.ctrlKey || event.metaKey || event.altKey) {
    if (held.size) letGoOfEverything(); // macOS reports no key-up while Command is down
  } else if (typing || event.target.closest?.(".editing")) {
    return;
  } else if (MOVES[event.code] && controls.mayDrive) {
    if (event.code.startsWith("Arrow") && cameByTab && event.target.matches?.(".zones input")) return;
    event.preventDefault();
    if (!event.repeat && latest.frame?.latched) announce("notice", 'The robot is stopped. Press "Let it move again", at the top.');
    if (!event.repeat) press(event.code, true);
  } else if (!event.repeat && controls.labels[digit(event) - 1] !== undefined) {
    pressLabel(controls.labels[digit(event) - 1]);
  }
});

addEventListener("keyup", (event) => {
  if (event.code === "Space" && event.target.matches?.("button, summary")) event.preventDefault();
  if (held.has(event.code)) press(event.code, false);
  if (controls.labels[digit(event) - 1] === heldLabel) pressLabel(null);
});

for (const leaving of ["blur", "pagehide", "contextmenu"]) addEventListener(leaving, leave);
document.addEventListener("visibilitychange", leave);
for (const back of ["pointerdown", "keydown"]) addEventListener(back, () => announce("left", false), true);
addEventListener("gamepaddisconnected", () => (padMustCentre = true)); // another pad may take its place
$("stop").onpointerdown = $("stop").onclick = emergencyStop;

setInterval(() => {
  sayWhatIsHeld();
  if (heldLabel !== null) send("hold_label");
  if (liveFrame().driver === "the net") send("still_watching", controls.speed);
}, REPEAT_MS);
