// The shelf: every net, recording and program in the folder. Each can be renamed, or removed and put back.

import { $, emptyTab, fill, goTo, h } from "../dom.js";
import { ask, latest, nets, on, programs, recordings } from "../link.js";
import { aboutRecording, learntFrom, whyOutOfDate } from "../shelf.js";

const NET_KINDS = { steering: "Steers", classifier: "Names what it sees", unknown: "Not a net" };
const FUNCTIONS = { driver: "Drives, with driver(frame)", reward: "Rewards practice, with reward(step)" };
const WHEN = { dateStyle: "medium", timeStyle: "short" };
let renaming = null; // the name, and what has been typed
let justRemoved = null; // the name that it has now

const [shelves, aside, lastChange] = [h("div.stack"), h("table.shelf"), h("div.row.last-change", { role: "status" })];
const asideTitle = h("summary");
const asideBox = h("details", asideTitle, aside);

function aboutNet(net) {
  return [
    h("div", NET_KINDS[net.kind], net.camera && " by sight", net.kind !== "unknown" && [" · ", net.score ? h("b", net.score) : net.since ? "no score of its own" : "no score"]),
    net.sources && h("small", learntFrom(net, Infinity)),
    (net.problem || net.outOfDate) && h("div.warning", net.problem ?? whyOutOfDate(net)),
  ];
}

const aboutDrive = (recording) => [
  h(recording.problem ? "div.warning" : "div", aboutRecording(recording)),
  recording.unfit && h("div.warning", `It ${recording.unfit}.`),
];

function aboutProgram({ problem, defines, world }) {
  if (problem) return h("div.warning", problem);
  return defines.map((name) => FUNCTIONS[name]).join(" · ") || (world ? `Runs in the simulator, in ${world}` : "Runs on the Code tab");
}

function startRenaming(name) {
  renaming = { name, typed: name.replace(/\.[^.]*$/, "") };
  draw();
  $("new-name").focus();
  $("new-name").select();
}

function stopRenaming(name) {
  renaming = null;
  draw();
  $(`rename-${name}`)?.focus();
}

function renameForm(name) {
  const onsubmit = async (event) => {
    event.preventDefault();
    if (renaming.sent) return; // a second Enter
    const mine = Object.assign(renaming, { sent: true });
    const renamed = await ask("rename_file", name, mine.typed);
    mine.sent = false;
    if (renamed) stopRenaming(renamed);
  };
  const box = h("input", { id: "new-name", type: "text", value: renaming.typed, required: true, maxLength: 60, autocomplete: "off", ariaLabel: `New name for ${name}` });
  box.oninput = () => (renaming.typed = box.value);
  box.addEventListener("keydown", ({ key }) => key === "Escape" && stopRenaming(name));
  return h("form.row", { onsubmit }, box, h("button.slim", "Save"), h("button.slim", { type: "button", onclick: () => stopRenaming(name) }, "Cancel"));
}

async function remove(name) {
  justRemoved = await ask("remove_file", name);
  draw();
}

async function putBack(name) {
  const back = await ask("put_back", name);
  $(`rename-${back}`)?.focus();
}

function shelf(title, entries, about) {
  const row = (entry) => {
    const { name, waiting } = entry;
    if (renaming?.name === name) return h("tr", h("th", name), h("td", { colSpan: 2 }, renameForm(name)));
    const button = (text, action) =>
      h("button.slim", { id: `${text.toLowerCase()}-${name}`, ariaLabel: `${text} ${name}`, disabled: waiting === "recording", onclick: () => action(name) }, text);
    return h("tr", h("th", name), h("td", about(entry)), h("td.actions", button("Rename", startRenaming), " ", button("Remove", remove)));
  };
  const byName = entries.toSorted((one, other) => one.name.localeCompare(other.name, undefined, { numeric: true }));
  return entries.length > 0 && h("div", h("h3", title), h("table.shelf", byName.map(row)));
}

function draw() {
  if (latest.tab !== "Files" || !latest.state) return;
  const { shelf: everything, setAside } = latest.state;
  fill(
    shelves,
    shelf("Nets", nets(), aboutNet),
    shelf("Recordings", recordings(), aboutDrive),
    shelf("Programs", programs(), aboutProgram),
    !everything.length && emptyTab("No files yet", "Your nets, recordings and programs will be listed here. So will any that you copy into this folder.", goTo("Drive", "Record a drive")),
  );
  shelves.classList.toggle("grow", !everything.length);
  const back = ({ name }, id) => h("button.slim", { id, value: name, onclick: () => putBack(name) }, "Put it back");
  asideBox.hidden = !setAside.length;
  asideTitle.textContent = `Removed and replaced (${setAside.length})`;
  fill(aside, setAside.map((each) => h("tr", h("th", each.was), h("td.hint", `Kept as ${each.name} · ${new Date(each.at).toLocaleString(undefined, WHEN)}`), h("td.actions", back(each, `back-${each.name}`)))));
  const removed = setAside.find(({ name }) => name === justRemoved);
  lastChange.hidden = !removed;
  fill(lastChange, removed && [`Removed ${removed.was}.`, back(removed, "undo-remove")]);
}

for (const news of ["state", "tab"]) on(news, draw);

export default [shelves, asideBox, lastChange];
