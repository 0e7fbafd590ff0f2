// Small helpers for building the page. Text always goes in as text, never as HTML.

export const $ = (id) => document.getElementById(id);

/** h("button.main", {onclick}, "Train") makes an element. The properties may be left out. */
export function h(description, ...children) {
  const [tag, ...classes] = description.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) {
    const { style, ...properties } = children.shift();
    Object.assign(element, properties);
    Object.assign(element.style, style);
  }
  element.append(...children.flat(2).filter((child) => child || child === 0));
  return element;
}

/** Replace what is inside `parent`. A keyboard user keeps their place, if it has an id. */
export function fill(parent, ...children) {
  const fresh = h("div", children).childNodes;
  // Replacing a button between its press and its release would lose the click.
  if (fresh.length === parent.childNodes.length && [...fresh].every((node, at) => node.isEqualNode(parent.childNodes[at]))) return;
  const focused = parent.contains(document.activeElement) && document.activeElement.id;
  parent.replaceChildren(...fresh);
  if (focused) $(focused)?.focus();
}

export function emptyTab(title, advice, ...buttons) {
  return h("div.empty.stack", h("h3", title), h("p", advice), h("div.row", buttons));
}

/** One that does not submit a form. */
export const button = (id, text, onclick, kind = "button") => h(kind, { id, type: "button", onclick }, text);

export const goTo = (tab, text) => h("button.main", { onclick: () => showTab(tab) }, text);

export function showTab(tab) {
  $(`tab-${tab}`).click();
  $(`tab-${tab}`).focus();
}

export const percent = (share) => `${Math.round(share * 100)}%`;

/** A canvas's context, cleared and sharp, with its size in page pixels. */
export function sketch(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const em = parseFloat(getComputedStyle(canvas).fontSize);
  Object.assign(pen, { font: `${em * 0.85}px system-ui, sans-serif`, lineJoin: "round", lineCap: "round" });
  return { pen, width, height, em };
}

/** A line through [x, y] points. A null leaves a gap. */
export function line(pen, points, colour, width) {
  pen.beginPath();
  points.forEach((point, index) => point && pen[points[index - 1] ? "lineTo" : "moveTo"](...point));
  Object.assign(pen, { strokeStyle: colour, lineWidth: width });
  pen.stroke();
}

export function disc(pen, [x, y], radius, colour) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fillStyle = colour;
  pen.fill();
}

// Colours that colour-blind eyes can tell apart.
export const [BLUE, ORANGE, GREEN, PINK, SKY, RED] = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"];
export const [INK, SOFT, FAINT] = ["#1d2733", "#566476", "#d9dfe7"];
