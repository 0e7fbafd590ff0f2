// On Drive: leave the net on the robot, to drive with no laptop.

import { controls } from "../controls.js";
import { fill, h } from "../dom.js";
import { ask, chosenNet, latest, liveFrame, on, send } from "../link.js";

export const ALONE = "its own net"; // who is driving, in a frame
let [isOpen, isSending] = [false, false];

const seconds = h("input", { id: "alone-seconds", type: "number", min: 1, value: 30 });
const speed = h("b");
const sendIt = h("button.main", { id: "send-off", onclick: sendOff });
const form = h("div.row", h("label", "Drive for", seconds, "seconds"), h("span", "at the speed above, ", speed), sendIt,
  h("button.push", { id: "not-now", onclick: () => show(false) }, "Back"));
const words = h("div.stack", { id: "alone-advice" });
const callOff = h("button.main.push", { id: "call-off", onclick: () => send("call_off") }, "Call it off");
seconds.addEventListener("keydown", ({ key }) => key === "Enter" && sendIt.click());

export const opener = h("button", { id: "no-cable", hidden: true, onclick: () => show(true) }, "With no cable…");
export const noCable = h("div.box.stack.grow", { id: "alone", hidden: true },
  h("div.row", h("h3", "The net drives with no cable"), callOff), form, words);

function show(open) {
  isOpen = open;
  draw();
}

async function sendOff() {
  isSending = true;
  draw();
  await ask("send_off", seconds.valueAsNumber, controls.speed);
  isSending = false;
  draw();
}

/** For the header, while the robot has a net of its own. */
export function aloneAlarm() {
  const { state, closed } = latest;
  if (!state?.sentOff.net || liveFrame().latched) return null;
  if (closed) return "The studio has closed. The robot may still drive by itself: lift it to stop it.";
  if (state.lost) return "The robot is on its own, and STOP cannot reach it. Lift it to stop it.";
  return liveFrame().driver === ALONE ? "It is driving by itself." : "A hand before its sensor can start it.";
}

function steps({ name, seconds, speed }) {
  const inReach = !latest.closed && !latest.state.lost;
  return [
    h("p", h("b", name ? `${name} was sent to the robot.` : "The robot has a net from earlier.")),
    liveFrame().latched && h("p.warning", 'It is stopped. After "Let it move again", a hand can start it.'),
    h("ol",
      h("li", "Unplug it, and stand it on the track until its light turns blue."),
      h("li", `Hold a hand just before its sensor, then take it away. It blinks red, and drives${name ? ` for ${seconds} s at ${speed}%` : ""}.`),
      h("li", "To stop it, hold a hand before it again, or lift it.")),
    h("p.hint", inReach ? "STOP or a driving key calls it off. Closing the studio does not. " : "It is out of reach, so this page cannot tell what it is doing. ",
      "It forgets the net after ten idle minutes, or when it is switched off. Its light is then out."),
  ];
}

function offer({ ended, refusal }) {
  return [
    ended && h("p.warning", `The last one is off, because ${ended}.`),
    refusal
      ? h("p.warning", refusal)
      : h("p.hint", `This leaves ${chosenNet().name} on the robot. Nothing moves until you start it with your hand.`),
  ];
}

function draw() {
  if (latest.tab !== "Drive" || !latest.state) return;
  const { net, offered, refusal, longest } = latest.state.sentOff;
  opener.hidden = !(offered && chosenNet());
  isOpen &&= !opener.hidden && liveFrame().driver !== "the net";
  noCable.hidden = !(isOpen || net);
  if (noCable.hidden) return;
  [form.hidden, callOff.hidden, seconds.max] = [Boolean(net), !net, longest];
  [sendIt.disabled, callOff.disabled] = [isSending || Boolean(refusal) || !liveFrame().grid, !liveFrame().grid];
  fill(sendIt, isSending ? "Sending…" : "Send it to the robot");
  fill(speed, `${controls.speed}%`);
  fill(words, net ? steps(net) : offer(latest.state.sentOff));
}
for (const news of ["frame", "state", "closed", "tab"]) on(news, draw);
