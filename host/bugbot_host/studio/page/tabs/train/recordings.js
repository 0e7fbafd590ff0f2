// Which recordings a steering net will learn from. Members share a folder, so each net has its own ticks.

import { h } from "../../dom.js";
import { latest, nets, recordings } from "../../link.js";
import { aboutRecording, count, sourcesHere } from "../../shelf.js";

const [FEW, MOST_LEFT_OUT] = [4, 2];
const clicked = new Map(); // ticks that the member has set or cleared, until the next net is trained

const usable = () => recordings().filter(({ problem, unfit }) => !problem && !unfit).map(({ name }) => name);
export const hasPictures = (name) => Boolean(recordings().find((each) => each.name === name)?.camera);

function unclaimed() {
  const claimed = new Set(nets().flatMap(sourcesHere));
  return usable().filter((name) => !claimed.has(name));
}

/** A net's own recordings, and takeovers from it. A new net starts with those that no net has learnt from. */
function suggested(net) {
  const own = sourcesHere(net).filter((name) => usable().includes(name));
  const { takeovers } = latest.state;
  if (own.length) return [...own, ...unclaimed().filter((name) => takeovers[name] === net.name)];
  const fresh = unclaimed().filter((name) => !takeovers[name]);
  return fresh.length ? fresh : usable();
}

/** A net learns from pictures or from distances. The last tick says which, or else its own, or the newest. */
export function ticked(net) {
  const atFirst = suggested(net);
  const wanted = usable().filter((name) => clicked.get(name) ?? atFirst.includes(name));
  const leader = [...clicked.keys()].findLast((name) => wanted.includes(name)) ?? sourcesHere(net).find((name) => wanted.includes(name)) ?? wanted.at(-1);
  return wanted.filter((name) => hasPictures(name) === hasPictures(leader));
}

export function tickOnly(names) {
  for (const name of [...usable(), ...names]) clicked.set(name, names.includes(name));
}

export const forgetTicks = () => clicked.clear();

/** The net's own come first and then the newest, as a full folder's do not all fit. */
export function recordingChips(net, onChange) {
  const [chosen, atFirst] = [ticked(net), suggested(net)];
  const others = usable().filter((name) => !atFirst.includes(name)).reverse();
  return [...usable().filter((name) => atFirst.includes(name)), ...others].map((name, place) => {
    const onclick = ({ currentTarget }) => {
      clicked.delete(name); // so that it becomes the last
      clicked.set(name, currentTarget.ariaPressed !== "true");
      onChange();
    };
    const title = `${name}: ${aboutRecording(recordings().find((each) => each.name === name))}`;
    return h("button.chip", { id: `recording-${place}`, title, ariaPressed: String(chosen.includes(name)), onclick }, name, hasPictures(name) && h("small", " camera"));
  });
}

/** What is not ticked, and why. */
export function tickRemarks(net, onChange) {
  const chosen = ticked(net);
  const missed = unclaimed().filter((name) => !chosen.includes(name) && !clicked.has(name));
  const isMixed = new Set(usable().map(hasPictures)).size > 1;
  const leftOut = recordings().filter(({ problem, unfit }) => problem || unfit).reverse();
  const clear = () => {
    tickOnly([]);
    onChange();
  };
  return [
    usable().length > FEW && h("small", `${chosen.length} of ${usable().length} ticked. `, h("button.link", { id: "untick", onclick: clear }, "Untick all")),
    chosen.some(hasPictures) && h("small", { id: "by-sight" }, "It will steer by sight, from the camera's pictures."),
    isMixed && h("small", "Recordings with and without the camera cannot be mixed."),
    missed.length > 0 && h("small", `${count(missed.length, "new recording")} not ticked. Tick any that are yours.`),
    ...leftOut.slice(0, MOST_LEFT_OUT).map(({ name, problem, unfit }) => h("small.left-out", `Left out: ${problem ?? `${name} ${unfit}.`}`)),
    leftOut.length > MOST_LEFT_OUT && h("small", `Files says why ${leftOut.length - MOST_LEFT_OUT} more cannot be used.`),
  ];
}
