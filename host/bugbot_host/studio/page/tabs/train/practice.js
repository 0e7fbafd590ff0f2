// Practice: choose a net and a reward, and watch it improve. The result is always a new net.

import { programEditor } from "../../code/editor.js";
import { $, button, fill, h, showTab } from "../../dom.js";
import { ask, latest, nets, on, oneAtATime, programs, send } from "../../link.js";
import { dropDown, fillList } from "../../list.js";
import { checksView, drawChecks, resultTable } from "./checks.js";

const [DEFAULT_REWARD, ANY_TRACK] = ["the default", "all kinds of track"];
const STARTERS = { reward: "Go far", reward_keep_left: "Keep left", reward_goes_wrong: "Never swerve" };
const STEP = { progress: "cm along", offset: "cm right of the middle", room: "cm to a wall", touching: "a wall", steering: "-1 to 1", speed: "%" };
const [STUCK_MS, DOUBLE_CLICK_MS] = [15000, 500];
const chosen = { reward: null, ...JSON.parse(sessionStorage.practice ?? "{}") }; // and net, world and rounds
let heardAt = performance.now();
let [isStarting, isCreating] = [false, false];

function choose(changes) {
  sessionStorage.practice = JSON.stringify(Object.assign(chosen, changes));
  drawPractice();
}

export const practiseWith = (reward) => choose({ reward });

function choice(key, unset) {
  const list = dropDown({ id: `practice-${key}`, type: "button", onchange: () => choose({ [key]: list.value === unset ? null : list.value }) });
  return list;
}

const editor = programEditor("reward", () => form.requestSubmit(), drawPractice);
const [netList, rewardList, worldList] = [choice("net"), choice("reward", DEFAULT_REWARD), choice("world", ANY_TRACK)];
const rounds = h("input", { id: "practice-rounds", type: "number", min: 1, value: chosen.rounds ?? "", oninput: () => choose({ rounds: rounds.value }) });
const start = h("button.main", { id: "practise" }, "Practise");
const finish = button("finish-practice", "Stop and keep the best", () => send("finish_practice"));
const progress = h("progress", { value: 0, ariaLabel: "Progress" });
const [stage, hint, unable] = [h("span.hint", "Starting"), h("small", { id: "practice-hint" }), h("small", { id: "cannot-practise" })];
const running = h("div.row", finish, button("cancel-practice", "Cancel", () => send("cancel_practice")), progress, stage);
const starters = Object.entries(STARTERS).map(([starter, text]) => button(`new-${starter}`, text, () => create(starter), "button.slim"));
const aboutDefault = h("small", "The default reward is for going far, with a little room from the walls.");
const aboutStep = h("small", "A step has ", Object.entries(STEP).map(([part, meaning], place) => [place ? ", " : "", h("code", part), ` (${meaning})`]), ".");
const form = h("form.stack", { onsubmit: practise },
  h("div.row", h("label", "Net", netList), h("label", "Track", worldList)), unable,
  h("div.row", h("label", "Reward", rewardList), editor.status),
  h("div.row.starters", h("small", "New reward:"), starters),
  aboutDefault, editor.element, aboutStep,
  h("div.row", start, h("label", "Rounds", rounds)), hint);
const mistake = h("pre.box.failure", { id: "practice-mistake", role: "alert" });
const [verdict, table, about] = [h("div.row.top", { id: "verdict" }), h("table.before-after"), h("div.empty.stack", { id: "about-practice" })];
export const practiceView = h("div.practice", form, h("div.stack", running, mistake, verdict, checksView, table, about));

async function create(starter) {
  if (isCreating) return; // a second click that the browser did not count as one
  isCreating = true;
  const reward = await ask("new_reward", starter);
  setTimeout(() => (isCreating = false), DOUBLE_CLICK_MS);
  if (!reward) return;
  choose({ reward });
  await editor.open(reward);
  editor.focus();
}

async function practise(event) {
  event.preventDefault();
  if (start.disabled) return;
  start.disabled = isStarting = true; // at once, for a second click or Enter
  const { reward } = chosen;
  choose({ net: netList.value }); // or the new net, as the newest, would take its place
  [progress.value, stage.textContent, heardAt] = [0, "Starting", performance.now()];
  if (await editor.mayRun()) await ask("practise", netList.value, reward, worldList.value === ANY_TRACK ? null : worldList.value, Number(rounds.value || rounds.placeholder));
  isStarting = false;
  drawPractice();
}

function raceIt() {
  showTab("Race");
  $("race-Entrants").click();
}

function drawChoices({ practiceWorlds, rounds: { usual, most } }) {
  const steering = nets().filter(({ kind }) => kind === "steering");
  const able = steering.filter(({ camera, problem }) => !camera && !problem).map(({ name }) => name);
  const [bySight, others] = [steering.filter(({ camera }) => camera), steering.filter(({ camera, problem }) => problem && !camera)];
  fillList(netList, able.toSorted(), able.includes(chosen.net) ? chosen.net : able.at(-1), "none");
  unable.textContent = [
    bySight.length && `A net that steers by sight, such as ${bySight.at(-1).name}, cannot practise.`,
    others.length && `${others.at(-1).name} cannot practise. Files says why.`,
  ].filter(Boolean).join(" ");

  // A file with a slip in it may well be a reward. One that is being edited stays, whatever it holds.
  const rewards = programs().filter(({ name, defines, problem }) => problem || defines.includes("reward") || name === chosen.reward).map(({ name }) => name);
  if (!rewards.includes(chosen.reward) && editor.name() !== chosen.reward) chosen.reward = null;
  fillList(rewardList, [DEFAULT_REWARD, ...rewards.toSorted()], chosen.reward ?? DEFAULT_REWARD, chosen.reward ?? "");
  if (editor.name() !== chosen.reward) openReward();
  for (const element of [editor.element, editor.status, aboutStep]) element.hidden = !chosen.reward;
  aboutDefault.hidden = Boolean(chosen.reward);

  fillList(worldList, [ANY_TRACK, ...practiceWorlds], practiceWorlds.includes(chosen.world) ? chosen.world : ANY_TRACK);
  [rounds.placeholder, rounds.max] = [usual, most];
}

const openReward = oneAtATime(async () => {
  const wanted = chosen.reward;
  await editor.open(wanted);
  // If the open one could not be saved, it has stayed open.
  if (chosen.reward === wanted && editor.name() !== wanted) choose({ reward: editor.name() });
});

/** Until there is a practice to show. A net that has practised has the result in its file. */
const drawAbout = oneAtATime(async () => {
  const net = nets().find(({ name, since }) => name === netList.value && since === "practice");
  const notes = (net && (await ask("history", net.name))?.notes) ?? [];
  fill(about, notes.length
    ? [h("h3", `${net.name} has practised`), ...notes.map((note) => h("p", note))]
    : [h("h3", "Trial and error"), h("p", "The net tries small changes in the simulator, and keeps those that earn more reward. Press Practise, and watch its laps here.")]);
});

function drawResult(practice) {
  const saved = nets().some(({ name }) => name === practice.saved) && practice.saved;
  mistake.textContent = practice.why ?? "";
  mistake.hidden = !practice.why;
  editor.markLine(practice.reward, practice.stamp, practice.line);
  const fate = saved ? [" Saved as ", h("b", saved), "."] : practice.saved && ` ${practice.saved} has since been renamed or removed.`;
  fill(verdict, practice.verdict && [h("p.grow", { role: "status" }, practice.verdict, fate), saved && button("race-practised", "Race it", raceIt, "button.main")]);
  fill(table, practice.rows && resultTable(practice.rows));
  about.hidden = Boolean(practice.net);
  if (!about.hidden) drawAbout();
  drawChecks(practice);
}

export function drawPractice() {
  if (latest.tab !== "Train" || practiceView.hidden || !latest.state) return;
  const { state, practice = {} } = latest;
  drawChoices(state);
  start.disabled = isStarting || state.practising || !netList.value;
  running.hidden = !state.practising;
  finish.disabled = Boolean(practice.finishing);
  const isStuck = practice.reward && performance.now() - heardAt > STUCK_MS;
  const whileRunning = isStuck ? "Nothing is happening. If the reward has an endless loop, press Cancel." : `It will be ${practice.out ?? "a new net"}.`;
  const atRest = netList.value ? `It takes about a minute, and makes a new net. ${netList.value} stays as it is.` : "Train a net on a drive with no camera first.";
  hint.textContent = state.practising ? whileRunning : atRest;
  drawResult(practice);
}

on("progress", ({ job, share, stage: doing }) => {
  if (job === "practice") [progress.value, stage.textContent, heardAt] = [share, doing, performance.now()];
});
on("practice", drawPractice);
setInterval(() => latest.state?.practising && drawPractice(), STUCK_MS / 5);
