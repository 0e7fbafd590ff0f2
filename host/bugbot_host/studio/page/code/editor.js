// One of the folder's programs, in a text box. It is saved as it is typed, and follows changes on the disk.

import { h } from "../dom.js";
import { announce, ask, latest, on, programs, send } from "../link.js";
import { textBox } from "./text_box.js";

const SAVE_MS = 400;
const RETRY_MS = 3000;

/** `onRun` is what Ctrl-Enter does. `onChange` follows when another file, or another text of it, is on disk. */
export function programEditor(id, onRun, onChange) {
  const status = h("small.saving", { role: "status", id: `${id}-status` });
  const box = textBox(id, () => saveIn(SAVE_MS));
  let file = null; // its name and version; its text and stamp on the disk; and any problem in reading it
  let trouble = null; // why the text is not saved
  let timer = null;
  let queue = Promise.resolve();

  const isEdited = () => Boolean(file) && box.area.value !== file.text;
  const versionOf = (name) => programs().find((each) => each.name === name)?.version;
  /** One thing at a time, so that a slow answer never lands on another file's text. */
  const inTurn = (work) => (queue = queue.then(work, work));

  function showStatus() {
    const why = isEdited() && (latest.closed ? "The studio has closed, so copy your text somewhere safe." : trouble);
    status.textContent = why ? `Not saved. ${why}` : (file?.problem ?? (isEdited() ? "Saving…" : file ? "Saved" : ""));
    status.classList.toggle("warning", Boolean(why || file?.problem));
    box.area.readOnly = Boolean(!file || file.problem || latest.closed);
  }

  function saveIn(milliseconds) {
    timer ??= setTimeout(() => {
      timer = null;
      save();
      inTurn(follow); // the edits may have been undone, after they held back another editor's text
    }, milliseconds);
    showStatus();
  }

  /** Gives whether all of it is now on the disk. */
  async function saveNow() {
    while (isEdited()) {
      const [text, longest] = [box.area.value, latest.state.longestProgram];
      const tooLong = text.length > longest && { problem: `It has over ${longest.toLocaleString("en")} letters. Shorten it.` };
      const answer = tooLong || (await ask("save_program", file.name, text, file.stamp));
      if (answer?.stamp === undefined) {
        trouble = answer?.problem ?? "Trying again…";
        saveIn(RETRY_MS);
        return false;
      }
      Object.assign(file, { text, stamp: answer.stamp });
      onChange();
    }
    trouble = null;
    showStatus();
    return true;
  }

  function show(name, version, read) {
    const isSameFile = file?.name === name;
    file = name && { name, version, ...read };
    if (!isSameFile || box.area.value !== read.text) box.show(read.text, isSameFile);
    box.area.ariaLabel = `${name}. To leave it, press Escape and then Tab.`;
    showStatus();
    onChange();
  }

  const save = () => inTurn(saveNow);

  /** Saves it. False if the disk then lacks what is on the screen, or if STOP was pressed meanwhile. */
  async function mayRun() {
    const { stops } = latest;
    if (await save()) return stops === latest.stops;
    announce("notice", status.textContent);
    return false;
  }

  const open = (name) =>
    inTurn(async () => {
      if (name === file?.name) return;
      const [version, read] = [versionOf(name), name ? await ask("read_program", name) : { text: "" }];
      if (!(await saveNow())) announce("notice", `${file.name} stays open, as it is not saved. ${trouble}`);
      else if (read) return show(name, version, read);
      onChange();
    });

  // Over edits that are not saved yet, nothing is loaded: saving them will keep the other text as a copy.
  async function follow() {
    const version = file && versionOf(file.name);
    if (!file || isEdited() || version === file.version) return;
    const read = await ask("read_program", file.name);
    if (!read || isEdited()) return;
    if (read.problem && !versionOf(file.name)) show(null, null, read);
    else show(file.name, version, read);
  }

  on("state", () => inTurn(follow));
  on("closed", showStatus);
  box.area.onblur = save;
  box.area.addEventListener("keydown", (event) => {
    const action = (event.ctrlKey || event.metaKey) && { s: save, Enter: onRun }[event.key];
    if (!action) return;
    event.preventDefault();
    if (!event.repeat) action();
  });
  addEventListener("beforeunload", (event) => {
    if (!isEdited()) return;
    if (trouble || latest.closed || box.area.value.length > latest.state.longestProgram) event.preventDefault();
    else send("save_program", file.name, box.area.value, file.stamp);
  });
  showStatus();

  return {
    element: box.element,
    status,
    open,
    mayRun,
    focus: () => box.area.focus(),
    name: () => file?.name ?? null,
    /** Marks a line only if the text is still the one that failed. */
    markLine: (name, stamp, number) => box.markLine(name === file?.name && stamp === file?.stamp && !isEdited() ? number : null),
  };
}
