// A box for Python, with line numbers, indenting and colours. It is a textarea with clear letters, which lies
// over a coloured copy of its text. So typing, selecting and undo are all the browser's own.

import { h } from "../dom.js";
import { ask, latest, oneAtATime } from "../link.js";

const INDENT = "    ";

export function textBox(id, onEdit) {
  const area = h("textarea", { id, spellcheck: false, autocomplete: "off", autocapitalize: "off" });
  const copy = h("div.lines", { ariaHidden: "true" });
  const element = h("div.editor", h("div.sheet", copy, area));
  let coloured = []; // each line's pieces, when Python last saw the text
  let shown = []; // the same as JSON, for each line of the copy
  let failed = null; // the number of the line that is marked
  let tabLeaves = false;

  function draw() {
    const textOf = (pieces) => pieces?.map(([, letters]) => letters).join("");
    const moved = new Map(coloured.map((pieces) => [textOf(pieces), pieces]));
    const lines = area.value.split("\n").map((text, at) => (textOf(coloured[at]) === text ? coloured[at] : (moved.get(text) ?? [["", text]])));
    const [before, now] = [shown, (shown = lines.map((pieces) => JSON.stringify(pieces)))];
    // Only the lines between the first change and the last are made again.
    const most = Math.min(before.length, now.length);
    let [head, tail] = [0, 0];
    while (head < most && before[head] === now[head]) head++;
    while (head + tail < most && before.at(-1 - tail) === now.at(-1 - tail)) tail++;
    [...copy.children].slice(head, before.length - tail).forEach((line) => line.remove());
    const fresh = document.createDocumentFragment();
    for (const pieces of lines.slice(head, now.length - tail)) fresh.append(h("div", pieces.map(([className, letters]) => h("span", { className }, letters))));
    copy.insertBefore(fresh, copy.children[head] ?? null);
    copy.children[failed - 1]?.classList.add("failed");
    area.scrollTop = 0; // it may have scrolled for a new last line, before the copy made room
  }

  const colour = oneAtATime(async () => {
    coloured = (await ask("colours", area.value.slice(0, latest.state.longestProgram))) ?? coloured;
    draw();
  });

  /** Unlike setting the value, this can be undone. */
  function replace(start, end, text) {
    area.setSelectionRange(start, end);
    if (text || start < end) document.execCommand(text ? "insertText" : "delete", false, text);
  }

  const lineStart = (place) => area.value.slice(0, place).lastIndexOf("\n") + 1;

  function shiftLines(outwards) {
    const { value, selectionStart: start, selectionEnd: end } = area;
    const [from, to] = [lineStart(start), `${value}\n`.indexOf("\n", Math.max(end - 1, start))];
    const old = value.slice(from, to);
    const text = outwards ? old.replace(/^( {1,4}|\t)/gm, "") : old.replace(/^(?=.)/gm, INDENT);
    if (text === old) return;
    replace(from, to, text);
    const caret = Math.max(from, start + text.length - old.length);
    area.setSelectionRange(...(start === end ? [caret, caret] : [from, from + text.length]));
  }

  /** Gives false for a key that is left to the browser. */
  function obey({ key, shiftKey }) {
    const { value, selectionStart: start, selectionEnd: end } = area;
    const left = value.slice(lineStart(start), start);
    if (key === "Tab" && (shiftKey || start < end)) shiftLines(shiftKey);
    else if (key === "Tab") replace(start, end, INDENT.slice(left.length % 4));
    else if (key === "Backspace" && start === end && /^ +$/.test(left)) replace(start - (left.length % 4 || 4), end, "");
    else if (key === "Enter") {
      const [indent] = left.match(/^[ \t]*/);
      const deeper = /^[^#]*:\s*(#.*)?$/.test(left) ? (indent.includes("\t") ? "\t" : INDENT) : "";
      replace(start, end, `\n${indent}${deeper}`);
      copy.children[area.value.slice(0, area.selectionStart).split("\n").length - 1]?.scrollIntoView({ block: "nearest" });
    } else return false;
    return true;
  }

  area.addEventListener("keydown", (event) => {
    const { key, ctrlKey, metaKey, altKey, isComposing } = event;
    const leaves = tabLeaves && key === "Tab"; // Escape and then Tab is the keyboard's way out
    if (key !== "Shift") tabLeaves = key === "Escape";
    if (!(leaves || ctrlKey || metaKey || altKey || isComposing || area.readOnly) && obey(event)) event.preventDefault();
  });
  area.oninput = () => {
    markLine(null);
    draw();
    colour();
    onEdit();
  };

  /** From 1, or null for none. */
  function markLine(number) {
    copy.querySelector(".failed")?.classList.remove("failed");
    const line = copy.children[(failed = number) - 1];
    line?.classList.add("failed");
    line?.scrollIntoView({ block: "nearest" });
  }

  function show(text, isSameFile) {
    const caret = isSameFile ? area.selectionStart : 0;
    area.value = text;
    area.setSelectionRange(caret, caret);
    if (!isSameFile) element.scrollTop = 0;
    markLine(null);
    draw();
    colour();
  }

  return { element, area, show, markLine };
}
