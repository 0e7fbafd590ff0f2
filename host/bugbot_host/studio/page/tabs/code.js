// Write a program, run it, and have it marked.

import { challengeRows, markedRuns, taskLine } from "../code/challenges.js";
import { programEditor } from "../code/editor.js";
import { button, emptyTab, fill, h, showTab } from "../dom.js";
import { announce, ask, latest, on, oneAtATime, programs, send } from "../link.js";
import { dropDown, fillList } from "../list.js";
import { programView } from "../program.js";

let view = "editor"; // or "challenges", or "naming" a new program
let below = {}; // the editor: the latest "run" or "marks", and the program that it is of
let failure = null; // a program's name and stamp, and the line where it failed
let challenges = [];
let hintFor = null;

const editor = programEditor("code", run, draw);
const challengeOf = (program) => challenges.find((each) => each.programs.some(({ name }) => name === program));
const programCalled = (wanted) => programs().find(({ name }) => name === wanted);
const isBusy = () => Boolean(latest.program?.running || latest.state.marking);

const list = dropDown({ id: "program", ariaLabel: "Program", onchange: () => open(list.value) });
const newButton = button("new-program", "New", () => show("naming"));
const challengesButton = button("challenges", "Challenges", () => show(view === "challenges" ? "editor" : "challenges"));
const runButton = button("run-program", "▶ Run", run, "button.main");
const endButton = button("end-program", "■ Stop", () => ["end_program", "cancel_marking"].forEach((action) => send(action)));
const markButton = button("mark", "Mark it", mark, "button.push");
const controls = h("div.row.push", runButton, endButton);

const newName = h("input", { id: "program-name", type: "text", required: true, maxLength: 60, size: 14, autocomplete: "off" });
const naming = h("form.row.box", { onsubmit: create },
  h("label", "Name", newName),
  h("button.main", { id: "make-program", value: "program" }, "Make a program"),
  h("button", { id: "make-driver", value: "driver" }, "Make a driver, to race"),
  button("cancel-naming", "Cancel", () => show("editor")));
const [task, hint, table, next] = [h("div.row"), h("p.hint"), h("table.shelf.challenges"), h("div.row")];
const progress = h("progress", { ariaLabel: "Marking" });
const taskBox = h("div.box.stack.task", h("div.row", task, markButton), hint);
const nothingYet = emptyTab("No programs yet", "Write a few lines of Python, press Run, and watch the robot obey.",
  button("first-challenge", "Try a challenge", () => show("challenges"), "button.main"),
  button("first-program", "Write your own", () => show("naming")));
const runBox = h("div.stack.last-run", programView());
const marking = h("div.row", "Marking: five runs, each a little different.", progress);
const marks = markedRuns(
  async ({ program, world }, seed) => (await editor.mayRun()) && send("repeat_run", program, world, seed),
  ({ program, stamp }, { line }) => markLine([program, stamp, line]),
);

function show(chosen) {
  view = chosen;
  draw();
  if (view === "naming") newName.select();
}

async function open(name) {
  await editor.open(name);
  show("editor");
  editor.focus();
}

async function create(event) {
  event.preventDefault();
  if (naming.inert) return;
  naming.inert = true; // against a second Enter
  const made = await ask("new_program", newName.value, event.submitter?.value ?? "program");
  naming.inert = false;
  if (!made) return newName.focus();
  newName.value = "";
  open(made);
}

async function run() {
  if (!runButton.disabled && (await editor.mayRun())) send("run_program", editor.name());
}

async function mark() {
  if (await editor.mayRun()) send("mark_program", editor.name(), challengeOf(editor.name()).name);
}

function enter() {
  announce("enter", editor.name());
  showTab("Race");
}

function practise() {
  showTab("Train");
  announce("practise with", editor.name());
}

function markLine(place) {
  if (String(place) !== String(failure)) editor.markLine(...(failure = place));
}

function draw() {
  if (latest.tab !== "Code" || !latest.state) return;
  const [name, all] = [editor.name(), programs()];
  if (!name && all.length) editor.open((programCalled(sessionStorage.program) ?? all.at(-1)).name); // or the last changed
  if (name) sessionStorage.program = name; // for a reload
  const [editing, challenge] = [Boolean(name) && view !== "challenges", challengeOf(name)];
  const names = all.map((each) => each.name).toSorted((one, other) => one.localeCompare(other, undefined, { numeric: true }));
  fillList(list, names, name, name ?? "");
  challengesButton.ariaPressed = String(view === "challenges");
  runButton.disabled = markButton.disabled = isBusy();
  endButton.disabled = !isBusy();

  const toggleHint = () => {
    hintFor = hintFor === editor.name() ? null : editor.name();
    draw();
  };
  fill(task, challenge && taskLine(challenge, name, toggleHint));
  hint.textContent = challenge?.hint;
  fill(table, challengeRows(challenges, open));
  const defines = programCalled(name)?.defines ?? [];
  fill(next, defines.includes("driver") && ["This is a driver, so it can race.", button("race-driver", "Race it", enter, "button.main")],
    defines.includes("reward") && ["This is a reward, so a net can practise with it.", button("practise-with", "Practise with it", practise, "button.main")]);

  const result = editing && !latest.state.marking && (below.name === name || latest.program?.running) && below.kind;
  const shown = [
    [list, name], [controls, editing || isBusy()], [editor.status, editing], [naming, view === "naming"],
    [table, view === "challenges"], [nothingYet, !all.length && !name && view === "editor"],
    [taskBox, editing && challenge], [hint, hintFor === name], [next, editing && defines.length], [editor.element, editing],
    [marking, editing && latest.state.marking], [runBox, result === "run"], [marks.element, result === "marks"],
  ];
  for (const [element, isShown] of shown) element.hidden = !isShown;
  marks.draw(programCalled(name)?.stamp);
}

const refresh = oneAtATime(async () => {
  if (latest.tab !== "Code" || !latest.state) return;
  draw();
  challenges = (await ask("challenges")) ?? challenges;
  draw();
});

let wasRunning = null;
on("program", ({ name, stamp, line, running, error }) => {
  if (running !== wasRunning || error) [below, wasRunning] = [{ kind: "run", name }, running];
  draw();
  if (below.kind === "run") markLine([name, stamp, line]);
});
on("progress", ({ job, share }) => job === "mark" && ([progress.value, below] = [share, {}]));
on("done", (news) => {
  if (news.job !== "mark") return;
  const { program, stamp } = news.mark;
  // A page that has just opened hears of both, and a run of newer text came later.
  if (below.name === program && below.kind === "run" && latest.program.stamp !== stamp && latest.program.stamp === programCalled(program)?.stamp) return;
  below = { kind: "marks", name: program };
  draw();
  marks.show(news);
  if (news.notices.length) announce("notice", news.notices.join(" "));
});
on("failed", ({ job, why }) => job === "mark" && announce("notice", why));
for (const news of ["state", "tab"]) on(news, refresh);
addEventListener("resize", draw);

export default [
  h("div.row", list, newButton, challengesButton, editor.status, controls),
  naming, table, nothingYet, taskBox, next, editor.element, marking, runBox, marks.element,
];
