// A classifier's confusion matrix. A cell opens its samples, and a sample leads to itself on Label.

import { $, fill, h } from "../dom.js";
import { thumbnail } from "../heat.js";
import { announce, latest, send } from "../link.js";
import { sourcesHere } from "../shelf.js";

export const mixUps = h("div.box.stack");
let [net, history] = [null, null];
let opened = null; // the [row, column] whose samples are shown

const about = (row, column) => `Was ${history.labels[row]}, said ${history.labels[column]}: ${history.confusion[row][column]}`;

function open(cell, focus) {
  opened = cell;
  draw();
  $(focus).focus();
}

function matrix() {
  const { labels, confusion: counts } = history;
  const many = labels.length > 5; // then the columns go by number, as there is no room for names
  const cell = (row, column) => {
    const count = counts[row][column];
    const share = count / (counts[row].reduce((sum, each) => sum + each) || 1);
    const style = { background: `rgb(0 114 178 / ${share})`, color: share > 0.6 ? "white" : "" };
    const onclick = () => open([row, column], "back");
    return h("td", h("button", { id: `cell-${row}-${column}`, style, ariaLabel: about(row, column), onclick, disabled: !count }, count));
  };
  const heading = (label, text) => h("th", { title: label }, text);
  const table = h(
    many ? "table.confusion.many" : "table.confusion",
    h("tr", h("th", "was ↓ said →"), labels.map((label, column) => heading(label, many ? column + 1 : label))),
    labels.map((label, row) => h("tr", heading(label, many ? `${row + 1} ${label}` : label), labels.map((_, column) => cell(row, column)))),
  );
  return [h("div.row", h("h3", "What it mixes up"), h("small.push", "Click a number for its samples")), table];
}

function samples(row, column) {
  const back = h("button.push.slim", { id: "back", onclick: () => open(null, `cell-${row}-${column}`) }, "Back");
  const examples = history.examples.filter(({ label, answer }) => label === history.labels[row] && answer === history.labels[column]);
  const thumbs = examples.map(({ sample, readings }, place) => {
    const properties = { id: `example-${place}`, disabled: sample === null, onclick: () => announce("show-sample", sample) };
    return h("button", properties, thumbnail(readings), h("small", sample === null ? "not on Label" : `Sample ${sample + 1}`));
  });
  const [file] = sourcesHere(net);
  const isElsewhere = file && !sourcesHere(net).includes(latest.state.samplesFile) && latest.state.sampleFiles.includes(file);
  return [
    h("div.row.top", h("h3", about(row, column)), back),
    h("div.thumbs.examples", thumbs),
    isElsewhere
      ? h("div.row", h("button.slim", { id: "open-source", onclick: () => send("use_samples", file) }, `Open ${file} on Label`))
      : examples.some(({ sample }) => sample !== null) && h("small", "Click a sample to mend it on Label."),
  ];
}

function draw() {
  if (history?.labels.length) return fill(mixUps, opened ? samples(...opened) : matrix());
  const isScored = Object.keys(history?.scores ?? {}).length > 0;
  const why = history?.scores.accuracy === undefined ? "It was not tested on samples that it never saw." : "It has too many labels to show.";
  fill(mixUps, h("h3", "What it mixes up"), h("p.hint", isScored ? why : "Its file holds no scores. Train it again to see them."));
}

export function showMixUps(shown, itsHistory) {
  if (shown.version !== net?.version || !itsHistory) opened = null;
  [net, history] = [shown, itsHistory];
  draw();
}
