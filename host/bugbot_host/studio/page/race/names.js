// How an entrant is known, the same in every view: a whole name, a colour and initials.

import { INK, h } from "../dom.js";
import { latest } from "../link.js";

const GOLDEN_ANGLE = 137.5; // each new hue falls far from those before it
const SHADES = [["85% 30%", "white"], ["90% 72%", INK]];

export const shownName = (name) => name.replace(/\.json$/i, "");

/** By the order of the names, so that a colour does not give the result away. */
export function coloursOf(name) {
  const place = latest.league.rows.filter((row) => row.name < name).length;
  const [shade, color] = SHADES[place % SHADES.length];
  return { background: `hsl(${(205 + place * GOLDEN_ANGLE) % 360} ${shade})`, color };
}

export const badge = ({ name, initials }) => h("span.initials", { style: coloursOf(name) }, initials);
