// The world from above. In the simulator the robot can be dragged about.

import { $, BLUE, FAINT, GREEN, INK, ORANGE, SKY, disc, line, sketch } from "./dom.js";
import { announce, latest, on, send } from "./link.js";
import { showDrawings } from "./program.js";

const TRAIL_FRAMES = 450;
const UNMAPPED_VIEW = 160; // cm across, when there is no world to show
const LARGEST_VIEW = 700; // in a larger world the view follows the robot

/** Draws a world, or else a grid, and returns the means to draw on top. `focus` is where the action is. */
export function drawWorld(canvas, world, focus) {
  const { pen, width, height, em } = sketch(canvas);
  const whole = world && Math.max(...world.size) <= LARGEST_VIEW;
  const size = whole ? world.size : [UNMAPPED_VIEW, UNMAPPED_VIEW];
  const [middleX, middleY] = whole ? size.map((side) => side / 2) : focus;
  const scale = Math.min((width - 6) / size[0], (height - 6) / size[1]);
  const at = ([x, y]) => [width / 2 + (x - middleX) * scale, height / 2 - (y - middleY) * scale];
  const from = (left, top) => [middleX + (left - width / 2) / scale, middleY - (top - height / 2) / scale];

  if (!world) {
    const [x, y] = focus.map((value) => Math.round(value / 20) * 20);
    for (let step = -200; step <= 200; step += 20) {
      line(pen, [[x + step, y - 200], [x + step, y + 200]].map(at), FAINT, 1);
      line(pen, [[x - 200, y + step], [x + 200, y + step]].map(at), FAINT, 1);
    }
    return { pen, at, from, scale, em };
  }
  const block = ([left, right, near, far], colour) => {
    pen.fillStyle = colour;
    pen.fillRect(...at([left, far]), (right - left) * scale, (far - near) * scale);
  };
  block([0, world.size[0], 0, world.size[1]], world.track ? "#e7f1e6" : "#f6f8fb");
  if (world.track) line(pen, [...world.track.centre, world.track.centre[0]].map(at), world.track.painted ? "#b4b9c0" : "white", world.track.width * scale);
  if (world.goal) block(world.goal, `${GREEN}44`);
  world.boxes.forEach((box) => block(box, "#aab4c2"));
  line(pen, world.walls.flatMap(([x1, y1, x2, y2]) => [at([x1, y1]), at([x2, y2]), null]), INK, 1.5);
  return { pen, at, from, scale, em };
}

const canvas = $("map");
let trail = [];
let view;

on("frame", ({ pose: [x, y, heading], eye, rays, light, tone }) => {
  if (!latest.state) return;
  const { world, radius } = latest.state.robot;
  const last = trail.at(-1);
  if (last && Math.hypot(x - last[0], y - last[1]) > 2 * radius) trail = []; // it was lifted
  if (!last || x !== last[0] || y !== last[1]) trail = [...trail.slice(-TRAIL_FRAMES), [x, y]];

  const { pen, at, scale, em } = (view = drawWorld(canvas, world, [x, y]));
  showDrawings(view);
  line(pen, trail.map(at), SKY, 2);
  line(pen, rays.flatMap((end) => [at(eye), at(end), null]), `${ORANGE}aa`, 1);
  rays.forEach((end) => disc(pen, at(end), 2, ORANGE));
  const size = Math.max(radius * scale, 6);
  pen.translate(...at([x, y]));
  if (light) for (const [colour, rim] of [[INK, 6], [light, 5]]) disc(pen, [0, 0], size + rim, colour);
  if (tone) Object.assign(pen, { fillStyle: INK, textAlign: "center" }).fillText(`♪ ${tone} Hz`, 0, size + 1.5 * em);
  canvas.ariaLabel = ["The robot from above", light && `lit ${light}`, tone && `sounding ${tone} Hz`].filter(Boolean).join(", ");
  pen.rotate((heading * Math.PI) / 180);
  disc(pen, [0, 0], size, BLUE);
  disc(pen, [0, -size * 0.55], size * 0.28, "white");
});

/** A program starts in a fresh world, wherever the robot was. */
const mayDrag = () => latest.state.robot.ownSimulator && !["Code", "Program"].includes(latest.tab);

function showTitle() {
  if (!latest.state) return;
  $("map-title").textContent = mayDrag() ? "Drag the robot" : latest.state.robot.world ? "Its simulated world" : "Where it thinks it is";
  canvas.style.cursor = mayDrag() ? "grab" : "";
}
for (const news of ["state", "tab"]) on(news, showTitle);

// Only the robot itself can be taken hold of, so that a stray click moves nothing.
const REACH = 16; // pixels
let dragging = false;
canvas.addEventListener("pointerdown", ({ offsetX, offsetY, pointerId }) => {
  if (!view || !mayDrag()) return;
  const [left, top] = view.at(latest.frame.pose);
  dragging = Math.hypot(offsetX - left, offsetY - top) < REACH + latest.state.robot.radius * view.scale;
  if (dragging) canvas.setPointerCapture(pointerId);
  else announce("notice", "To move the robot, take hold of the blue disc and drag it.");
});
canvas.addEventListener("lostpointercapture", () => (dragging = false));
canvas.addEventListener("pointermove", (event) => dragging && send("place", ...view.from(event.offsetX, event.offsetY)));
