// One button, two curves and an honest score. The score is read from the net's file, and never kept here.

import { emptyTab, fill, goTo, h } from "../dom.js";
import { ask, latest, nets, on, oneAtATime, recordings, send } from "../link.js";
import { count, learntFrom, sourcesHere, whyOutOfDate } from "../shelf.js";
import { charts, drawCurves } from "./train/curves.js";
import { drawKnobs, knobsBox, settings } from "./train/knobs.js";
import { drawPractice, practiceView, practiseWith } from "./train/practice.js";
import { forgetTicks, hasPictures, recordingChips, tickOnly, tickRemarks, ticked } from "./train/recordings.js";
import { notes, scoreCards } from "./train/scores.js";

const KINDS = { classifier: "Name what it sees", steering: "Steer" };
const finished = {}; // the last training of each kind: its net's name and version, and its notices
const failures = {}; // or why it gave no net
const typedFor = {}; // each kind has its own "Save as", or a steering net might replace a classifier
let chosenKind = null;
let inPractice = Boolean(sessionStorage.inPractice); // that view, in place of training
let liveCurve = [];
let shown = null; // a net, and its history

const hasSamples = () => latest.state.sampleCount || latest.state.samplesProblem;
const kind = () => chosenKind ?? (recordings().length && !hasSamples() ? "steering" : "classifier");
const isTraining = () => latest.state.job === kind();
const mayPractise = () => latest.state.practising || nets().some((net) => net.kind === "steering");
const saveAs = () => name.value.trim() || name.placeholder;
const netCalled = (text) => nets().find((net) => net.name === text || net.name === `${text}.json`);

const name = h("input", { id: "net-name", type: "text", size: 12, maxLength: 60, autocomplete: "off", oninput: () => draw() });
const start = h("button.main", { id: "train" }, "Train");
const cancel = h("button", { id: "cancel-training", type: "button", onclick: () => send("cancel") }, "Cancel");
const progress = h("progress", { value: 0, ariaLabel: "Progress" });
const [stage, hint] = [h("span.hint"), h("small")];
const running = h("div.row", cancel, progress, stage);
const form = h("form.stack", { onsubmit: train }, h("div.row", start, h("label", "Save as", name), running, hint), knobsBox);
const [kinds, data, trouble, nothingYet] = [h("div.row"), h("div.row.sources"), h("div.stack"), h("div.stack.grow")];
const remarks = h("div.row.remarks");
const [heading, scores, advice] = [h("div.stack"), h("div.row.scores"), h("div.stack")];
const choices = h("div.row", { style: { gap: ".6rem 2rem" } }, kinds, data);
const result = h("div.stack.result", heading, scores, charts, advice);
const trainingView = h("div.training", remarks, form, trouble, result, nothingYet);

function train(event) {
  event.preventDefault();
  start.disabled = true; // at once, for a second click or Enter
  chosenKind = kind();
  send("train", chosenKind, saveAs(), settings(), ticked(netCalled(saveAs())));
}

function chooseKind(chosen, typed) {
  typedFor[kind()] = name.value;
  chosenKind = chosen;
  name.value = typed ?? typedFor[chosen] ?? "";
  showPractice(false);
}

function showPractice(wanted) {
  inPractice = wanted;
  sessionStorage.inPractice = wanted ? "yes" : "";
  draw();
}

function drawKinds(practising) {
  const button = (id, text, isChosen, onclick) => h("button", { id: `kind-${id}`, ariaPressed: String(isChosen), onclick }, text);
  fill(kinds, h("b", "Teach it to"),
    Object.entries(KINDS).map(([each, text]) => button(each, text, !practising && each === kind(), () => chooseKind(each))),
    mayPractise() && button("practice", "Improve by practice", practising, () => showPractice(true)));
}

/** The net that is named in "Save as", or else the last of this kind to be trained. */
function netToShow() {
  const fitting = nets().filter((net) => net.kind === kind() && !net.problem);
  return fitting.find((net) => net === netCalled(saveAs())) ?? fitting.findLast(({ since }) => since !== "practice") ?? fitting.at(-1);
}

/** A classifier's own samples, if Label has others open. */
function otherSamples(net) {
  const [file] = sourcesHere(net);
  return file !== latest.state.samplesFile && latest.state.sampleFiles.includes(file) ? file : null;
}

/** Says so if Train would not train the net on show. It takes a click to change that, as the net may be a friend's. */
function offerToTrainAgain(net) {
  const isNamed = net.name === netCalled(saveAs())?.name;
  if (isNamed && !otherSamples(net)) return null;
  const onclick = () => {
    const { net } = shown;
    name.value = net.name.replace(/\.json$/, "");
    forgetTicks();
    if (otherSamples(net)) send("use_samples", otherSamples(net));
    draw();
    name.focus();
  };
  const asItIs = isNamed ? `Train would now use ${latest.state.samplesFile}.` : "Train would now make another net.";
  return h("div.row", h("small", asItIs), h("button.slim", { id: "train-again", onclick }, isNamed ? `Use ${otherSamples(net)}` : `Choose ${net.name} to train again`));
}

/** A page that opens during a training shows that one, and stays with it when it ends. */
function followTraining({ job, training }) {
  if (!job || !training.name || chosenKind) return;
  chosenKind = job;
  name.value ||= training.name.replace(/\.json$/, "");
  if (job === "steering") tickOnly(training.files);
}

function emptyAdvice() {
  if (kind() === "steering") return emptyTab("No drives yet", "Record two minutes of driving round a track. The net will learn to steer as you did.", goTo("Drive", "Record a drive"));
  return emptyTab("No samples yet", "Show the robot at least two things, from a few places each. The net will learn to tell them apart.", goTo("Label", "Label some samples"));
}

function drawChoices() {
  const { state } = latest;
  const steering = kind() === "steering";
  const hasData = steering ? recordings().length > 0 : state.sampleCount > 0;
  const problem = !steering && state.samplesProblem;
  name.placeholder = kind();
  if (steering && ticked(netCalled(saveAs())).some(hasPictures)) name.placeholder = "sight"; // or it would replace their other net
  const replaced = netCalled(saveAs());
  fill(data, h("b", "From"), steering ? recordingChips(replaced, draw) : `${count(state.sampleCount, "sample")} in ${state.samplesFile}`);
  fill(remarks, steering && tickRemarks(replaced, draw));
  data.hidden = !hasData;
  form.toggleAttribute("hidden", !hasData && !state.job); // form.hidden is the knob of that name
  nothingYet.hidden = Boolean(hasData || problem || state.job);
  fill(nothingYet, emptyAdvice());
  const bySight = steering && ticked(replaced).some(hasPictures);
  drawKnobs(kind(), bySight, state);

  const isReading = steering && recordings().some(({ waiting }) => waiting === "reading");
  const noTicks = steering && !ticked(replaced).length;
  const mustMend = !steering && state.badRow?.file === state.samplesFile;
  start.disabled = Boolean(state.job) || isReading || noTicks || mustMend;
  running.hidden = !state.job;
  const hints = [
    state.training?.name && `It will be ${state.training.name}.`,
    mustMend && "Mend the row first.",
    isReading && "Reading the recordings…",
    noTicks && "Tick a recording, or record a longer drive.",
    replaced && `This replaces ${replaced.name}. The older one is kept, on Files.`,
    "It takes a few seconds, and you can watch it learn.",
  ];
  hint.textContent = hints.find(Boolean);

  const failure = !isTraining() && failures[kind()];
  trouble.hidden = !problem && !failure;
  fill(
    trouble,
    problem && h("div.box.stack.failure", { id: "mend-first" }, h("h3", state.badRow ? "A row needs mending on Label" : "The samples need mending on Label"), h("p", problem), h("div.row", goTo("Label", "Mend it on Label"))),
    failure && h("div.box.stack.failure", h("h3", "It could not train"), h("p", failure)),
  );
}

function drawResult() {
  const { net, history } = (!isTraining() && shown?.net.kind === kind() && shown) || {};
  result.hidden = !nothingYet.hidden;
  const notices = net && finished[kind()]?.version === net.version ? finished[kind()].notices : [];
  const next = kind() === "steering" ? goTo("Drive", "Try it on Drive") : goTo("Explain", "See what it thinks");
  next.addEventListener("click", () => latest.state.model !== shown.net.name && send("use_model", shown.net.name));
  fill(heading, net && [
    h("p", h("b", net.name), " ", h("span.hint", net.camera && "Steers by sight. ", learntFrom(net), net.score ? "" : " It has no score of its own.")),
    net.outOfDate && h("p.warning", whyOutOfDate(net)),
    !data.hidden && offerToTrainAgain(net),
  ]);
  fill(scores, net && scoreCards(history));
  fill(
    advice,
    net && h("div.row.top", h("ul.grow", { id: "notes" }, notes(history)), next),
    notices.length > 0 && h("small", { id: "notices" }, notices.map((text) => h("div", text.replaceAll("\n", " · ").replace(": · ", ": ")))),
  );
  drawCurves(kind(), isTraining() ? liveCurve : (history?.curve ?? []));
}

const fetchResult = oneAtATime(async () => {
  const net = netToShow();
  const history = net && (await ask("history", net.name));
  shown = history && { net, history };
  drawResult();
});

function draw() {
  if (latest.tab !== "Train" || !latest.state) return;
  const practising = inPractice && mayPractise();
  drawKinds(practising);
  [practiceView.hidden, trainingView.hidden] = [!practising, practising];
  if (practising) {
    data.hidden = true;
    return drawPractice();
  }
  drawChoices();
  if (isTraining()) drawResult(); // at once, so that no old score stands under the new bar
  fetchResult();
}

on("progress", ({ job, first, points, share, stage: doing }) => {
  if (!KINDS[job]) return;
  failures[job] = null;
  liveCurve = liveCurve.slice(0, first).concat(points.map((point, place) => [first + place + 1, ...point]));
  [progress.value, stage.textContent] = [share, doing];
  if (latest.tab === "Train" && isTraining()) drawCurves(job, liveCurve);
});
on("done", (done) => {
  finished[done.job] = done;
  if (done.job === "steering") forgetTicks(); // the net itself now says what it learnt from
});
on("failed", ({ job, why }) => (failures[job] = why));
on("train as", (wanted) => chooseKind(wanted.kind, wanted.name));
on("practise with", (reward) => {
  practiseWith(reward);
  showPractice(true);
});
on("state", followTraining);
for (const news of ["state", "tab"]) on(news, draw);
addEventListener("resize", draw);

export default [choices, trainingView, practiceView];
