// A net's scores and notes, as its file keeps them.

import { h, percent } from "../../dom.js";
import { announce } from "../../link.js";

const FEW_SAMPLES = 40;
const score = (figure, meaning, plain) => h(plain ? "div.score.plain" : "div.score", h("b", figure), meaning);

/** Each is shown only if the net has it. */
export function scoreCards({ scores, trials, confusion }) {
  const tested = confusion.flat().reduce((sum, count) => sum + count, 0);
  const few = tested > 0 && tested < FEW_SAMPLES;
  const { accuracy, always_guess, nearest_neighbour, training_accuracy, error, straight_error } = scores;
  const share = (value, meaning, plain) => value !== undefined && score(percent(value), meaning, plain);
  return [
    ...Object.entries(trials).map(([tracks, clean]) => share(clean, `clean runs: ${tracks}`)),
    error !== undefined && score(error.toFixed(2), `off the driver's steering; always straight is ${straight_error?.toFixed(2)} off`, Object.keys(trials).length > 0),
    accuracy === undefined
      ? share(training_accuracy, "right on its own samples, which proves little")
      : share(accuracy, few ? `right on samples that it never saw, but ${tested} are too few to be sure` : "right on samples that it never saw"),
    share(always_guess, "by always guessing one label", true),
    share(nearest_neighbour, "by copying the nearest sample", true),
  ];
}

export function notes({ notes, suspects }) {
  const suspect = ({ sample, label, answer }) => {
    const link = h("button.link", { id: `suspect-${sample}`, onclick: () => announce("show-sample", sample) }, `Sample ${sample + 1}`);
    return h("li", link, ` is labelled ${label}, but looks like ${answer}.`);
  };
  return [...notes.map((note) => h("li", note)), ...suspects.map(suspect)];
}
