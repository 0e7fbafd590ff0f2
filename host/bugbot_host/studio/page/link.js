// The page's one line to Python. Everything that the page knows arrives as news.

const listeners = {};
const waiting = new Map();
let socket;
let lastId = 0;

/** The newest news of each kind, such as latest.state and latest.frame. */
export const latest = {};

export function on(kind, listener) {
  (listeners[kind] ??= []).push(listener);
}

export function announce(kind, news) {
  latest[kind] = news;
  listeners[kind]?.forEach((listener) => listener(news));
}

/** What the shelf says of each .json file, even one that is no net, and of each recording. Oldest first. */
export const nets = () => latest.state?.shelf.filter(({ name }) => /\.json$/i.test(name)) ?? [];
export const recordings = () => latest.state?.shelf.filter(({ kind }) => kind === "recording") ?? [];
export const programs = () => latest.state?.shelf.filter(({ kind }) => kind === "program") ?? [];
export const chosenNet = () => nets().find(({ name }) => name === latest.state.model);

/** The newest frame, or an empty one while nobody can tell what the robot is doing. */
export const liveFrame = () => (latest.closed || latest.state?.lost ? {} : (latest.frame ?? {}));

/** Ask for something to be done. A problem comes back as a notice. */
export function send(action, ...args) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ do: action, with: args }));
}

/** The same, when the answer matters. It is undefined if there was a problem. */
export function ask(action, ...args) {
  if (socket.readyState !== WebSocket.OPEN) return Promise.resolve();
  socket.send(JSON.stringify({ id: ++lastId, do: action, with: args }));
  return new Promise((resolve) => waiting.set(lastId, resolve));
}

/** Wraps an async function so that calls never pile up: one runs, and one more follows if any came. */
export function oneAtATime(work) {
  let running = false;
  let again = false;
  return async () => {
    again = true;
    if (running) return;
    running = true;
    try {
      while (again) {
        again = false;
        await work();
      }
    } finally {
      running = false;
    }
  };
}

on("reply", ({ id, result, error }) => {
  if (error) announce("notice", error);
  if (error && id == null) announce("refused", true);
  waiting.get(id)?.(error ? undefined : result);
  waiting.delete(id);
});

export function open() {
  socket = new WebSocket(new URL("link", location.href.replace("http", "ws")));
  socket.onmessage = ({ data }) => {
    const { kind, news } = JSON.parse(data);
    announce(kind, news);
  };
  socket.onclose = () => {
    announce("closed", true);
    waiting.forEach((resolve) => resolve()); // no answer will come
  };
}
