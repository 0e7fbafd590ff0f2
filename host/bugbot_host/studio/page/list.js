// A drop-down list. The browser's own takes every key and click while it is open, so STOP would not work.

import { h } from "./dom.js";
import { on } from "./link.js";

const menu = h("div.menu", { id: "menu", role: "listbox", hidden: true });
menu.onmousedown = (event) => event.preventDefault(); // the focus stays on the list's button
document.body.append(menu);
let opened = null;
let marked = 0;

function open(list, place) {
  if (!list.choices.length) return;
  [opened, marked] = [list, Math.min(Math.max(place, 0), list.choices.length - 1)];
  const options = list.choices.map((choice, at) => {
    const onclick = () => {
      choose(list, choice);
      list.blur(); // after a click, the arrow keys should drive again
    };
    return h("div", { id: `option-${at}`, role: "option", ariaSelected: String(at === marked), onclick }, choice);
  });
  menu.replaceChildren(...options);
  const { left, bottom, width } = list.getBoundingClientRect();
  Object.assign(menu.style, { left: `${left}px`, top: `${bottom}px`, minWidth: `${width}px` });
  Object.assign(menu.style, { maxWidth: `${innerWidth - left}px`, maxHeight: `${innerHeight - bottom}px` });
  [menu.hidden, list.ariaExpanded] = [false, "true"];
  list.setAttribute("aria-activedescendant", options[marked].id);
  options[marked].scrollIntoView({ block: "nearest" });
}

function close() {
  if (!opened) return;
  opened.removeAttribute("aria-activedescendant");
  [menu.hidden, opened.ariaExpanded, opened] = [true, "false", null];
}
// A choice that the studio has just refused must not stay on show.
let lastChosen = null;
on("refused", () => {
  if (lastChosen?.onchange && performance.now() - lastChosen.chosenAt < 5000) fillList(lastChosen, ...lastChosen.filled);
});
addEventListener("resize", close);
addEventListener("scroll", ({ target }) => target !== menu && close(), true);

function choose(list, choice) {
  close();
  if (choice === undefined || choice === list.value) return;
  list.value = list.textContent = choice;
  [lastChosen, list.chosenAt] = [list, performance.now()];
  list.onchange?.();
}

/** Gives false for a key that is not the list's. Space never is. */
function obey(list, { key, altKey, ctrlKey, metaKey }) {
  const { choices } = list;
  const at = opened ? marked : choices.indexOf(list.value);
  const to = { ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: choices.length - 1 }[key];
  // The arrow keys are for driving, so they never change a list that is shut. Enter opens it.
  if (!opened && altKey && to !== undefined) open(list, at);
  else if (!opened || ctrlKey || metaKey) return false;
  else if (to !== undefined) open(list, to);
  else if (key === "Enter") choose(list, choices[at]);
  else if (key === "Escape") close();
  else if (/^\S$/u.test(key)) {
    const starting = [...choices.keys()].filter((place) => choices[place].toLowerCase().startsWith(key.toLowerCase()));
    open(list, starting.find((place) => place > at) ?? starting[0] ?? at);
  } else return false;
  return true;
}

/** Like a <select>, it has a `value`, and calls `onchange`. */
export function dropDown(properties) {
  const list = h("button.list", { role: "combobox", ariaExpanded: "false", choices: [], onblur: close, ...properties });
  list.setAttribute("aria-controls", menu.id);
  list.onclick = () => {
    list.focus(); // Safari does not focus a button that is clicked
    if (opened === list) close();
    else open(list, list.choices.indexOf(list.value));
  };
  list.onmousedown = (event) => event.preventDefault();
  list.onkeydown = (event) => {
    if (!obey(list, event)) return;
    event.preventDefault();
    event.stopPropagation();
  };
  return list;
}

export function fillList(list, choices, chosen, placeholder = "") {
  const [changed, wasMarked] = [String(choices) !== String(list.choices), list.choices[marked]];
  Object.assign(list, { choices, filled: [choices, chosen, placeholder] });
  list.value = choices.includes(chosen) ? chosen : "";
  if (list.textContent !== (list.value || placeholder)) list.textContent = list.value || placeholder;
  if (opened !== list || !changed) return;
  close();
  open(list, choices.indexOf(wasMarked));
}
