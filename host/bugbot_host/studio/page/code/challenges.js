// The challenges: the list of them, the task above a program that meets one, and the runs that it was marked on.

import { BLUE, GREEN, INK, RED, disc, fill, h, line, showTab } from "../dom.js";
import { announce, ask } from "../link.js";
import { drawWorld } from "../map.js";

const CAPTIONS = { late: "still moving", missed: "not in the goal", touched: "touched a wall", fell: "fell off", error: "a mistake" };

function markChip(mark) {
  if (!mark) return h("span.mark", "Not marked");
  const { passed, runs, seconds, isCurrent } = mark;
  if (!isCurrent) return h("span.mark", `${passed} of ${runs}, before it changed`);
  return passed === runs ? h("span.mark.met", `✓ ${passed} of ${runs}, in ${seconds.toFixed(1)} s`) : h("span.mark.missed", `${passed} of ${runs}`);
}

/** `open` is given the name of a program. */
export function challengeRows(challenges, open) {
  return challenges.map(({ name, title, task, samples, programs }) => {
    const start = async ({ target }) => {
      target.disabled = true;
      const made = await ask("start_challenge", name);
      target.disabled = false;
      if (made) open(made);
    };
    const entries = programs.map((each) => h("div", h("button.slim", { id: `open-${each.name}`, onclick: () => open(each.name) }, each.name), " ", markChip(each.mark)));
    return h(
      "tr",
      { title: task },
      h("th", title, h("div.hint", name, samples && ", with a classifier")),
      h("td", entries),
      h("td.actions", h("button", { id: `start-${name}`, onclick: start }, programs.length ? "Start another" : "Start")),
    );
  });
}

async function trainOn(samples) {
  await ask("use_samples", samples);
  showTab("Train");
  announce("train as", { kind: "classifier", name: samples.replace(/\.csv$/, "") });
}

export function taskLine({ title, hint, samples, programs }, program, onHint) {
  return [
    h("b", title),
    markChip(programs.find(({ name }) => name === program).mark),
    hint && h("button.slim", { id: "hint", value: hint, onclick: onHint }, "Hint"),
    samples && h("button.slim", { id: "train-on-samples", onclick: () => trainOn(samples) }, `Train a net on ${samples}`),
  ];
}

/** The runs of the latest marking. `watch` is given the seed of one to run again. */
export function markedRuns(watch, onPick) {
  const [heading, maps, reason] = [h("h3", { id: "marks" }), h("div.marked-runs"), h("div.row.top")];
  let marked = null;
  let picked = 0;
  let lastStamp;

  function drawRun({ world, path, outcome }, canvas) {
    const { pen, at } = drawWorld(canvas, world, path.at(-1));
    line(pen, path.map(at), outcome === "passed" ? GREEN : RED, 2);
    disc(pen, at(path[0]), 3, INK);
    disc(pen, at(path.at(-1)), 5, BLUE);
  }

  /** `stampNow` is of the program's text. */
  function draw(stampNow = lastStamp) {
    lastStamp = stampNow;
    if (!marked) return;
    const { mark, runs } = marked;
    heading.textContent = `${mark.program} passed ${mark.passed} of ${mark.runs} runs${mark.stamp === stampNow ? "" : ", before it changed"}`;
    fill(maps, runs.map(({ outcome, seconds }, place) =>
      h("button", { id: `marked-${place}`, ariaPressed: String(place === picked), onclick: () => pick(place) },
        h("canvas"), h("small", outcome === "passed" ? `✓ ${seconds.toFixed(1)} s` : `✗ ${CAPTIONS[outcome] ?? outcome}`))));
    const run = runs[picked];
    const onclick = () => watch(marked.mark, marked.runs[picked].seed);
    fill(reason, h("p.grow", { id: "reason" }, `Run ${picked + 1}: ${run.reason || "It met the challenge."}`), h("button.slim", { id: "watch-run", onclick }, "Watch this run"));
    maps.querySelectorAll("canvas").forEach((canvas, place) => drawRun(runs[place], canvas));
  }

  function pick(place) {
    picked = place;
    draw();
    onPick(marked.mark, marked.runs[place]);
  }

  function show(news) {
    marked = news;
    pick(Math.max(news.runs.findIndex(({ outcome }) => outcome !== "passed"), 0));
  }

  return { element: h("div.stack.last-run", heading, maps, reason), show, draw };
}
