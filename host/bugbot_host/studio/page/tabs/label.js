// Collect samples with a key for each label, and mend mistakes.

import { controls, isDrivingKey, pressLabel, whileHeld } from "../controls.js";
import { $, fill, h, showTab } from "../dom.js";
import { thumbnail } from "../heat.js";
import { ask, latest, on, oneAtATime, send } from "../link.js";
import { dropDown, fillList } from "../list.js";

const KEYS = 9;
const REDRAW_MS = 200;
const pages = Object.create(null);
let book = null;
let picked = null; // {row, label, revision}
let renaming = null; // a label
let wanted = null; // the number of a sample that another tab asked to see

const cards = h("div.labels");
const problem = h("p.warning", { hidden: true });
const file = dropDown({ onchange: () => send("use_samples", file.value) });

function textBox(id, placeholder, action) {
  const box = h("input", { id, type: "text", placeholder, ariaLabel: placeholder, size: 17, maxLength: 100 });
  box.onkeydown = ({ key }) => {
    if (key !== "Enter" || !box.value.trim()) return;
    send(action, box.value.trim());
    box.value = "";
    $("tab-Label").focus(); // so that the number keys label again
  };
  return box;
}

/** Where there is no room, the middle is left out: labels often differ only in their last word. */
function bothEnds(label) {
  const [, start, end] = label.match(/^(.*?)( \S{1,8})?$/su);
  return [h("span.start", start), h("span", end)];
}

function card({ label, count, duplicates, conflicts, page, pages: pageCount, samples }, place) {
  const key = h("button.main", { id: `label-${place}`, title: label }, place < KEYS && h("kbd", place + 1), " ", bothEnds(label));
  const thumbs = samples.map(({ row, readings, conflict }) => {
    const onclick = () => pick({ row, label, revision: book.revision });
    const about = { id: `sample-${row}`, ariaLabel: `Sample ${row + 1}`, ariaPressed: String(picked?.row === row), onclick };
    return h(conflict ? "button.conflict" : "button", about, thumbnail(readings));
  });
  const turnTo = (to, arrow, ariaLabel) => {
    const onclick = () => {
      pages[label] = to;
      refresh();
    };
    return h("button.repeats", { id: `${ariaLabel}-${place}`, ariaLabel, disabled: to < 0 || to >= pageCount, onclick }, arrow);
  };
  return h(
    "div.box.label",
    h(
      "div.stack",
      whileHeld(key, (down) => pressLabel(down ? label : null)),
      h("div.row", h("b.count", `${count} sample${count === 1 ? "" : "s"}`),
        h("button.slim.push", { id: `edit-${place}`, ariaLabel: `Edit ${label}`, onclick: () => rename(label) }, "Edit")),
      duplicates > 0 && h("small.warning", `${duplicates} repeated: move about`),
      conflicts > 0 && h("small.warning", `${conflicts} with two labels`),
    ),
    count ? h("div.thumbs", thumbs) : h("p.hint", "Put the robot where it sees this, then hold the key."),
    pageCount > 1 && h("div.stack", turnTo(page - 1, "▲", "Newer"), turnTo(page + 1, "▼", "Older")),
  );
}

function pick(sample) {
  [picked, renaming] = [sample, null];
  if (sample) fillList(newLabel, book.cards.map(({ label }) => label), sample.label);
  draw();
  $(sample ? "relabel" : "tab-Label").focus();
}

function edit(action, ...details) {
  send(action, picked.row, ...details, picked.revision);
  pick(null);
}

const hint = h("p.hint", "Tap a number for one sample, or hold it for a burst. Arrow keys move the robot. Click a sample to mend it.");
const [pickedName, newLabel] = [h("b"), dropDown({ id: "relabel", ariaLabel: "New label" })];
const editor = h(
  "div.row.editing", { hidden: true }, pickedName, newLabel,
  h("button", { id: "relabel-it", onclick: () => edit("relabel", newLabel.value) }, "Relabel"),
  h("button", { id: "delete-it", onclick: () => edit("delete") }, "Delete"),
  h("button", { onclick: () => pick(null) }, "Leave it"),
);

function rename(label) {
  [picked, renaming, newName.value] = [null, label, label ?? ""];
  draw();
  $(label === null ? "tab-Label" : "label-name").focus();
  newName.select();
}

function renameTo(name) {
  if (name !== "") send("rename_label", renaming, name);
  rename(null);
}

const newName = h("input", { id: "label-name", type: "text", size: 17, maxLength: 100, ariaLabel: "New name", oninput: () => draw() });
newName.addEventListener("keydown", ({ key }) => (key === "Enter" ? renameIt.click() : key === "Escape" && rename(null)));
const renameIt = h("button", { id: "rename-it", onclick: () => renameTo(newName.value.trim()) });
const removeIt = h("button", { id: "remove-it", onclick: () => renameTo(null) });
const renamer = h(
  "div.row.editing", { hidden: true }, newName, renameIt, removeIt,
  h("button", { onclick: () => rename(null) }, "Leave it"), h("small", "To merge two, type the other's name. Undo takes any of this back."),
);

let badRow = null;
const [aboutRow, rowText] = [h("p"), h("input.grow", { id: "row-text", type: "text", ariaLabel: "The row" })];
const mend = (text) => send("mend_row", badRow.line, badRow.text, text);
rowText.addEventListener("keydown", ({ key }) => key === "Enter" && mend(rowText.value));
const mender = h(
  "div.box.stack.failure.editing", { hidden: true }, aboutRow,
  h("div.row", rowText, h("button", { id: "mend-row", onclick: () => mend(rowText.value) }, "Save the row"),
    h("button", { id: "remove-row", onclick: () => mend(null) }, "Take it out")),
);

function showBadRow(row) {
  if (row && row.text !== badRow?.text) rowText.value = row.text;
  badRow = row;
  mender.hidden = !row;
  const others = row?.others ? ` There ${row.others === 1 ? "is 1 more" : `are ${row.others} more`}.` : "";
  if (row) aboutRow.textContent = `Line ${row.line} of ${row.file} cannot be read. ${row.why}${others}`;
}

function draw() {
  const cardFor = (name) => book.cards.find(({ label }) => label === name?.trim());
  const [own, other] = [cardFor(renaming), cardFor(newName.value)];
  renamer.hidden = !own;
  renameIt.textContent = other && other !== own ? `Merge into ${other.label}` : "Rename";
  removeIt.textContent = own?.count ? `Remove it and its ${own.count} sample${own.count === 1 ? "" : "s"}` : "Remove it";
  cards.classList.toggle("many", book.cards.length > 4);
  fill(cards, book.cards.map(card));
  [editor.hidden, hint.hidden] = [!picked, Boolean(picked || own)];
  if (picked) pickedName.textContent = `Sample ${picked.row + 1}`;
  offerKeys();
}

function offerKeys() {
  controls.labels = latest.tab === "Label" && book ? book.cards.slice(0, KEYS).map(({ label }) => label) : [];
}

const refresh = oneAtATime(async () => {
  if (latest.tab !== "Label" || !latest.state) return;
  const showing = wanted;
  book = (await ask("samples", pages, showing)) ?? book;
  const found = book?.cards.find(({ samples }) => samples.some(({ row }) => row === showing));
  if (wanted === showing) wanted = null;
  if (found) {
    pages[found.label] = found.page;
    pick({ row: showing, label: found.label, revision: book.revision });
    $(`sample-${showing}`).scrollIntoView({ block: "nearest" });
  }
  if (picked?.revision !== book?.revision) picked = null;
  if (book) draw();
  await new Promise((resolve) => setTimeout(resolve, REDRAW_MS));
});

on("state", ({ sampleFiles, samplesFile, samplesProblem, badRow: row }) => {
  fillList(file, sampleFiles, samplesFile);
  Object.assign(problem, { textContent: samplesProblem, hidden: !samplesProblem || Boolean(row) });
  showBadRow(row);
});
for (const kind of ["state", "sample", "tab"]) on(kind, refresh);
on("tab", offerKeys);
on("show-sample", (row) => {
  wanted = row;
  showTab("Label");
});

const undo = h("button.push", { id: "undo", onclick: () => send("undo") }, "Undo ", h("kbd", "Ctrl Z"));
addEventListener("keydown", (event) => {
  // Z alone undoes too, except where it drives: an AZERTY keyboard has it in W's place. With Shift, people mean redo.
  const drives = isDrivingKey(event.code) && !event.ctrlKey && !event.metaKey;
  if (event.key.toLowerCase() === "z" && !drives && !event.shiftKey && !event.repeat && latest.tab === "Label" && !event.target.matches("input")) undo.click();
});

export default [
  h("div.row", textBox("new-label", "New label, then Enter", "add_label"), h("label", "File", file),
    textBox("new-file", "New file, then Enter", "use_samples"), undo),
  problem,
  mender,
  hint,
  editor,
  renamer,
  cards,
];
