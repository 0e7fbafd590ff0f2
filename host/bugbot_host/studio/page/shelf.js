// The shelf's entries in words. Several tabs show them.

const MOST_NAMED = 3;

export const count = (number, thing) => `${number.toLocaleString("en")} ${thing}${number === 1 ? "" : "s"}`;
const clock = (seconds) => (seconds < 60 ? `${seconds.toFixed(1)} s` : `${Math.floor(seconds / 60)} min ${Math.floor(seconds % 60)} s`);

function listed(names, most = MOST_NAMED) {
  const shown = names.length > most + 1 ? [...names.slice(0, most), `${names.length - most} more`] : names;
  return new Intl.ListFormat("en-GB").format(shown);
}

const sourcesThatAre = (net, ...states) => net.sources.filter(({ state }) => states.includes(state)).map(({ name }) => name);

/** The names of the files that it learnt from, and that are in the folder now. */
export const sourcesHere = (net) => (net?.sources ? sourcesThatAre(net, "same", "changed") : []);

export function learntFrom(net, most) {
  const names = net.sources.map(({ name, state }) => (state === "absent" ? `${name} (not the one here)` : name));
  const since = net.since ? `, then changed by ${net.since}` : "";
  if (!names.length) return net.since ? `Changed by ${net.since}.` : "Its file does not say what it learnt from.";
  if (!sourcesThatAre(net, "same", "changed", "unread").length) return `Learnt elsewhere, from ${listed(sourcesThatAre(net, "absent"), most)}${since}.`;
  return `Learnt from ${listed(names, most)}${since}.`;
}

export function whyOutOfDate(net) {
  const changed = sourcesThatAre(net, "changed");
  return `Out of date: ${listed(changed)} ${changed.length > 1 ? "have" : "has"} changed. Train it again.`;
}

export function aboutRecording({ waiting, problem, seconds, frames, usable, cuts, cutShort, camera }) {
  if (waiting) return waiting === "recording" ? "Being recorded" : "Reading…";
  const parts = [clock(seconds ?? 0), `${usable?.toLocaleString("en")} of ${count(frames ?? 0, "frame")} usable`, cuts && count(cuts, "cut")];
  return problem ?? [...parts, camera && "with pictures", cutShort && "the rest of the file is missing"].filter(Boolean).join(" · ");
}
