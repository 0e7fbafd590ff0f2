// Who races, and on what. Nets start ticked. A program never does, as racing it runs it.

import { emptyTab, fill, goTo, h } from "../dom.js";
import { announce, latest, on } from "../link.js";
import { shownName } from "./names.js";

const CHOICES = {
  kind: { ordinary: "Ordinary", hard: "Hard", cardboard: "Cardboard" },
  tracks: { 5: "5", 10: "10", 20: "20", 40: "40" },
  robots: { usual: "Usual", rough: "Rough" },
};
const MEANINGS = {
  ordinary: "Smooth bends.",
  hard: "Narrower, with tighter bends.",
  cardboard: "Straight sheets, with square corners.",
  rough: "Rough robots have poorer motors and sensors.",
};
const chosen = { kind: "ordinary", tracks: "20", robots: "usual" };
const ticks = new Map(); // by name, where someone has chosen

const byName = (a, b) => a.name.localeCompare(b.name, undefined, { numeric: true });
const files = () => latest.state.shelf.filter(({ kind }) => kind !== "recording").sort(byName);
const canRace = (file) => (file.kind === "program" ? file.canDrive : file.canRace);
const able = (kind) => files().filter((file) => file.kind === kind && canRace(file));
const isTicked = ({ name, kind }) => ticks.get(name) ?? kind === "steering";
const names = (some) => some.map(({ name }) => name);

function whyNot({ kind, problem }) {
  if (kind === "classifier") return "A classifier cannot race. Only a net that steers can.";
  return problem ?? "A program needs a function called driver(frame).";
}

/** Why those files cannot race: a line for each reason. */
export function reasons(wanted = names(files())) {
  const unable = files().filter((file) => !canRace(file) && wanted.includes(file.name));
  const prefix = (why, some) => (why.startsWith(some[0].name) ? "" : `${names(some).join(", ")}: `);
  return [...new Set(unable.map(whyNot))].map((why) => prefix(why, unable.filter((file) => whyNot(file) === why)) + why);
}

export const whoCanRace = () => names(files().filter(canRace));

export function entry() {
  const ticked = files().filter(canRace).filter(isTicked);
  return { names: names(ticked), tracks: Number(chosen.tracks), kind: chosen.kind, rough: chosen.robots === "rough" };
}

function tick(some, ticked) {
  some.forEach(({ name }) => ticks.set(name, ticked));
  announce("entry");
}

function choice(title, key) {
  const buttons = Object.entries(CHOICES[key]).map(([value, text]) => {
    const onclick = () => {
      chosen[key] = value;
      announce("entry");
    };
    return h("button", { id: `race-${key}-${value}`, ariaPressed: String(chosen[key] === value), onclick }, text);
  });
  return [h("b", title), h("div.switch", { role: "group", ariaLabel: title }, buttons)];
}

function group(title, kind, ...notes) {
  const some = able(kind);
  const all = (text, ticked) => h("button.slim", { id: `race-${text}-${kind}`, onclick: () => tick(able(kind), ticked) }, text);
  const chip = (file) => {
    const onclick = () => tick([file], !isTicked(file));
    return h("button.chip", { id: `entrant-${file.name}`, ariaPressed: String(isTicked(file)), onclick }, shownName(file.name));
  };
  return some.length > 0 && [h("div.row", h("h3", title), all("All", true), all("None", false), notes), h("div.entrants", some.map(chip))];
}

export const entrantsView = h("div.stack.grow.entry");

function draw() {
  // A program that comes later under an old name has not been picked.
  for (const name of ticks.keys()) if (!names(files()).includes(name)) ticks.delete(name);
  const unable = reasons().map((reason) => h("li", reason));
  const warning = "This is no sandbox: a program that you tick can do anything that you can, such as delete your files. Read it first.";
  const groups = [group("Nets", "steering"), group("Programs", "program", h("span.warning", warning))].filter(Boolean);
  const meaning = [MEANINGS[chosen.kind], MEANINGS[chosen.robots], "Everyone gets the same tracks and robots, for a minute each."];
  fill(entrantsView,
    groups.length
      ? [h("div.row", choice("Tracks", "kind"), choice("How many", "tracks"), choice("Robots", "robots")), h("p.hint", meaning.join(" ")), ...groups.flat()]
      : emptyTab("No steering nets yet", "Record a drive and train a net to steer. Then it can race.", goTo("Train", "Train a net")),
    unable.length > 0 && [h("h3", "Cannot race"), h("ul", { id: "cannot-race" }, unable)],
    h("p.hint", "To enter, copy a net's .json file, or a driver's .py file, into this folder."));
}

on("last entry", (last) => {
  Object.assign(chosen, { kind: last.kind, tracks: String(last.tracks), robots: last.rough ? "rough" : "usual" });
  Object.entries(last.ticks).forEach(([name, ticked]) => ticks.set(name, ticked));
  announce("entry");
});
on("enter", (name) => tick([{ name }], true));
on("state", draw);
on("entry", draw);
