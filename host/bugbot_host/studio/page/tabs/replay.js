// Go through a recording: the driver beside the net, and cutting out what should not be learnt.

import { answerView, netChooser } from "../answer.js";
import { pictureView } from "../camera.js";
import { chart } from "../chart.js";
import { BLUE, GREEN, ORANGE, SOFT, emptyTab, fill, goTo, h } from "../dom.js";
import { heatMap } from "../heat.js";
import { announce, ask, chosenNet, latest, on, oneAtATime, send, recordings as shelvedRecordings } from "../link.js";
import { dropDown, fillList } from "../list.js";

let name = null;
let recording = null;
let time = 0;
let cutFrom = null;

const file = dropDown({ id: "recording" });
file.onchange = () => {
  name = file.value;
  cutFrom = null;
  load();
};
const scrub = h("input.scrub", { id: "scrub", type: "range", min: 0, value: 0, ariaLabel: "Moment", oninput: () => goToMoment() });
const canvas = h("canvas.grow", { role: "img", ariaLabel: "Steering through the recording" });
const [heat, cuts, clock, nothingYet] = [h("div.heat.small"), h("div.row"), h("b"), h("div.stack.grow")];
const showGrid = heatMap(heat);
const [answer, showAnswer] = answerView();
const [picture, showPicture] = pictureView("recorded-picture", "What the camera saw");
const noNet = h("p.hint", { id: "no-net" });
const cutShort = h("p.warning", "This recording was cut short, as by a crash. These are the frames that were saved.");
const seconds = (value) => `${(value - recording.time[0]).toFixed(1)} s`;

const doubt = h("button", { id: "doubt" }, "Jump to its greatest doubt");
doubt.onclick = () => {
  scrub.value = recording.mostDoubt;
  goToMoment();
};
const cut = h("button", { id: "cut" });
cut.onclick = async () => {
  const moment = await ask("moment", name, scrub.valueAsNumber); // what is drawn may lag behind the slider
  if (!moment) return;
  if (cutFrom === moment.time) return announce("notice", "Now move the slider to where the cut should end.");
  if (cutFrom !== null) send("cut", name, cutFrom, moment.time);
  cutFrom = cutFrom === null ? moment.time : null;
  draw();
};

function draw() {
  const { time: x, driver, leftOut, net, confidence, kept } = recording;
  const lines = [{ name: "the driver", colour: BLUE, x, y: driver }];
  if (kept.includes(false)) lines.push({ name: "left out: a net drove, or it was cut", colour: SOFT, x, y: leftOut });
  if (net) lines.unshift({ name: "the net", colour: ORANGE, x, y: net }, { name: "its confidence", colour: GREEN, x, y: confidence });
  const bands = x.flatMap((start, index) => (kept[index] ? [] : [[start, x[index + 1] ?? start]]));
  if (cutFrom !== null) bands.push([cutFrom, time].sort((a, b) => a - b));
  const ticks = [[1, "right"], [0, "0"], [-1, "left"]];
  chart(canvas, { lines, xRange: [x[0], x.at(-1)], yRange: [-1, 1], ticks, bands, cursor: time, ends: ["0 s", seconds(x.at(-1))] });
  clock.textContent = seconds(time);
  cut.textContent = cutFrom === null ? "Cut from here…" : "…to here";
}

const goToMoment = oneAtATime(async () => {
  const moment = await ask("moment", name, scrub.valueAsNumber);
  if (!moment || !recording) return;
  time = moment.time;
  showGrid(moment.grid);
  showPicture(moment.net && !moment.retina ? null : moment.picture); // such a net goes by the distances
  heat.hidden = !picture.hidden;
  showAnswer(moment.net);
  draw();
});

const body = h(
  "div.stack.grow",
  cutShort,
  h("div.timeline", canvas, scrub),
  h("div.row", doubt, cut, cuts),
  h("div.moment",
    h("div.box.stack", h("h3", "What it saw at ", clock), picture, heat),
    h("div.box.stack", h("h3", "What the net would do"), noNet, answer)),
);

const load = oneAtATime(async () => {
  if (latest.tab !== "Replay" || !latest.state) return;
  const recordings = shelvedRecordings().filter(({ waiting }) => waiting !== "recording").map((each) => each.name);
  if (!recordings.includes(name)) [name, cutFrom] = [recordings.at(-1), null];
  fillList(file, recordings, name, "none yet");
  recording = name && (await ask("replay", name));
  [body.hidden, nothingYet.hidden] = [!recording, Boolean(recording)];
  fill(nothingYet, name
    ? emptyTab("This recording cannot be shown", latest.notice)
    : shelvedRecordings().length
    ? emptyTab("It is still being recorded", "Finish the recording, then come back.", goTo("Drive", "Go to Drive"))
    : emptyTab("No drive to show", "Record one, then come back to see where a net would have steered.", goTo("Drive", "Record a drive")));
  if (!recording) return;
  [scrub.max, doubt.disabled, noNet.hidden] = [recording.frames - 1, !recording.net, Boolean(recording.net)];
  noNet.textContent = chosenNet()?.camera
    ? "This net steers by sight, and this recording has no pictures. Choose one that was made on a road."
    : "Choose a steering net above, to compare it with the driver.";
  cutShort.hidden = recording.whole;
  fill(cuts, recording.cuts.map(([start, end]) =>
    h("button", { onclick: () => send("uncut", name, start, end) }, `Put back ${seconds(start)} to ${seconds(end)}`)));
  await goToMoment();
});

addEventListener("resize", load);
for (const news of ["state", "tab"]) on(news, load);

export default [h("div.row", h("label", "Recording", file), netChooser()), body, nothingYet];
