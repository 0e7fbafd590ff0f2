// Draws one moment of a race. Good drivers run within a centimetre of each other, so each robot is a
// small dot where it truly is, tied to a tag that keeps clear of the other tags.

import { FAINT, INK, ORANGE, RED, disc, line } from "../dom.js";
import { latest } from "../link.js";
import { drawWorld } from "../map.js";
import { coloursOf, shownName } from "./names.js";

const MOST_NAMED = 8; // with more entrants, a tag has only initials
const TAIL_SECONDS = 4;
const GLIDE = 0.2; // the share of the way to its place that a tag moves in a frame
// The places that a tag may take, in em from its robot and the nearest first, like a sunflower's seeds.
const PLACES = Array.from({ length: 900 }, (_, seed) => [Math.sin, Math.cos].map((part) => -part(2.4 * seed) * (1.5 + 0.6 * Math.sqrt(seed))));

const tags = new WeakMap(); // by row of the table: where its tag is, and wants to be, from its robot

/** x, y and the cm so far, at a step that need not be whole. */
export function pointAt({ points }, step) {
  const [from, to] = [0, 1].map((ahead) => points[Math.min(Math.floor(step) + ahead, points.length - 1)]);
  return from.map((value, part) => value + (to[part] - value) * (step % 1));
}

export function drawTrack(canvas, { world, start, runs, step, picked }, time, rows) {
  const { pen, at, scale, em } = drawLargest(canvas, world);
  disc(pen, at(start), 0.6 * em, FAINT);
  const robots = rows.map((row) => ({ row, run: runs[row.name], here: at(pointAt(runs[row.name], time / step)), ...coloursOf(row.name) }));
  const inFront = robots.filter(({ row }) => !picked || row.name === picked);
  const radius = picked ? latest.state.robot.radius * scale : 0.3 * em; // alone, it has its true size
  const named = !picked && robots.length <= MOST_NAMED;
  if (picked) robots.forEach(({ here }) => disc(pen, here, 0.2 * em, "#aab4c2"));
  for (const { run, here, background } of inFront) {
    const first = picked ? 0 : Math.max(Math.floor((time - TAIL_SECONDS) / step), 0);
    line(pen, [...run.points.slice(first, Math.floor(time / step) + 1).map(at), here], background, picked ? 4 : 2);
  }
  for (const { here, background } of inFront) {
    disc(pen, here, radius + 1, INK);
    disc(pen, here, radius, background);
  }
  Object.assign(pen, { font: `700 ${em * (named ? 1.3 : 0.95)}px system-ui, sans-serif`, textAlign: "center", textBaseline: "middle" });
  const marks = inFront.flatMap(({ run }) => [...run.touches.map((touch) => [touch, cross]), [run.stop, square]]).filter(([event]) => event?.time <= time);
  const placed = placeTags(canvas, pen, inFront, em, radius, named);
  placed.forEach(({ here, middle, background }) => line(pen, [here, middle], background, 1.5));
  for (const shape of [square, cross]) marks.forEach(([event, its]) => its === shape && shape(pen, at(event.place), 0.45 * em));
  placed.forEach((tag) => drawTag(pen, tag));
}

/** Draws the world, turned on its side if that makes it larger. */
function drawLargest(canvas, world) {
  const { size: [across, up], walls, boxes, track } = world;
  const turn = across > up === canvas.clientWidth > canvas.clientHeight ? ([x, y]) => [x, y] : ([x, y]) => [y, across - x];
  const bounds = ([x1, y1], [x2, y2]) => [Math.min(x1, x2), Math.max(x1, x2), Math.min(y1, y2), Math.max(y1, y2)];
  const [, width, , height] = bounds(turn([0, 0]), turn([across, up]));
  const view = drawWorld(canvas, {
    size: [width, height],
    walls: walls.map((wall) => [...turn(wall), ...turn(wall.slice(2))]),
    boxes: boxes.map(([left, right, near, far]) => bounds(turn([left, near]), turn([right, far]))),
    track: track && { ...track, centre: track.centre.map(turn) },
  }, [width / 2, height / 2]);
  return { ...view, at: (point) => view.at(turn(point)) };
}

function cross(pen, [x, y], reach) {
  const strokes = [[x - reach, y - reach], [x + reach, y + reach], null, [x - reach, y + reach], [x + reach, y - reach]];
  line(pen, strokes, "white", reach * 1.1);
  line(pen, strokes, RED, reach * 0.6);
}

function square(pen, [x, y], reach) {
  Object.assign(pen, { fillStyle: ORANGE, strokeStyle: INK, lineWidth: 1 });
  for (const paint of ["fillRect", "strokeRect"]) pen[paint](x - reach, y - reach, 2 * reach, 2 * reach);
}

/** A tag keeps its place beside its robot while that is free. If not, it takes the nearest that is. */
function placeTags({ clientWidth, clientHeight }, pen, robots, em, radius, named) {
  const taken = robots.map(({ here }) => ({ middle: here, half: [0, 0].fill(Math.max(radius, 0.6 * em)) }));
  const isFree = ({ middle, half }, margin) =>
    [clientWidth, clientHeight].every((side, axis) => Math.abs(middle[axis] - side / 2) + half[axis] < side / 2) &&
    taken.every((other) => [0, 1].some((axis) => Math.abs(middle[axis] - other.middle[axis]) > half[axis] + other.half[axis] + margin));
  return robots.map((robot) => {
    const text = named ? shownName(robot.row.name) : robot.row.initials;
    const half = [Math.min(pen.measureText(text).width / 2 + 0.3 * em, clientWidth / 3), (named ? 0.9 : 0.62) * em];
    const boxAt = (offset) => ({ middle: offset.map((part, axis) => robot.here[axis] + part * em), half });
    const nearest = PLACES.find((offset) => isFree(boxAt(offset), 0.3 * em)) ?? [0, 0];
    const tag = tags.get(robot.row) ?? { offset: nearest, wanted: nearest };
    const hasStrayed = Math.hypot(...tag.wanted) > Math.hypot(...nearest) + 4;
    if (hasStrayed || !isFree(boxAt(tag.wanted), 0)) tag.wanted = nearest;
    tag.offset = tag.offset.map((part, axis) => part + (tag.wanted[axis] - part) * GLIDE);
    tags.set(robot.row, tag);
    taken.push(boxAt(tag.wanted));
    return { ...robot, ...boxAt(tag.offset), text };
  });
}

function drawTag(pen, { middle: [x, y], half: [across, up], text, background, color }) {
  Object.assign(pen, { fillStyle: background, strokeStyle: "white", lineWidth: 1.5 });
  pen.beginPath();
  pen.roundRect(x - across, y - up, 2 * across, 2 * up, up / 2);
  pen.fill();
  pen.stroke();
  pen.fillStyle = color;
  pen.fillText(text, x, y + 1, 2 * across - 4);
}
