// The settings that a member may choose. Those left at "default" are chosen from the data.

import { h } from "../../dom.js";
import { dropDown, fillList } from "../../list.js";

const DEFAULT = "default";
const numberBox = (id, step) => h("input", { id, type: "number", step, placeholder: DEFAULT });
const knobs = {
  hidden: numberBox("hidden", 1), epochs: numberBox("epochs", 1), rate: numberBox("rate", "any"),
  scaling: dropDown({ id: "scaling", type: "button" }), recipe: dropDown({ id: "recipe", type: "button" }),
};
const CLASSIFIERS_ONLY = ["rate", "scaling"];
const RECIPES = { classifier: [DEFAULT, "lesson"], steering: [DEFAULT, "copy"] };
const aboutCopy = h("small", { id: "about-copy" },
  "With the recipe copy, it learns only the frames that you recorded, mistakes and all. By default, it also learns how to get back on course.");
knobs.rate.min = 0.000001;

const labels = Object.entries(knobs).map(([name, knob]) => h("label", name, knob));
export const knobsBox = h("details", h("summary", "The lesson's knobs"), h("div.row", { style: { marginTop: ".5rem" } }, labels, aboutCopy));
// The browser says what is wrong with a number, but only beside a box that is in view.
knobsBox.addEventListener("invalid", () => (knobsBox.open = true), true);

export function drawKnobs(kind, bySight, { scalings, limits }) {
  const recipes = bySight ? [DEFAULT] : RECIPES[kind];
  fillList(knobs.recipe, recipes, recipes.includes(knobs.recipe.value) ? knobs.recipe.value : DEFAULT);
  knobs.recipe.parentNode.hidden = bySight;
  aboutCopy.hidden = !recipes.includes("copy");
  fillList(knobs.scaling, [DEFAULT, ...scalings], knobs.scaling.value || DEFAULT);
  for (const name of ["hidden", "epochs"]) [knobs[name].min, knobs[name].max] = limits[name];
  for (const name of CLASSIFIERS_ONLY) knobs[name].parentNode.hidden = knobs[name].disabled = kind !== "classifier";
}

export function settings() {
  const chosen = Object.entries(knobs).filter(([, { value }]) => value && value !== DEFAULT);
  return Object.fromEntries(chosen.map(([name, { type, value }]) => [name, type === "number" ? Number(value) : value]));
}
