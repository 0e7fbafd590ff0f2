// The camera's pictures. They are tiny, and are shown with their pixels sharp.
// They come as plain pixels, which can be drawn with their frame. An <img> would load each one later.

import { h } from "./dom.js";

/** Returns an element, and the function that shows a picture in it, or hides it if there is none. */
export function pictureView(id, alt) {
  const canvas = h("canvas.picture", { id, role: "img", ariaLabel: alt, hidden: true });
  const show = (picture) => {
    canvas.hidden = !picture;
    if (!picture) return;
    const { width, height, pixels } = picture;
    const bytes = Uint8ClampedArray.from(atob(pixels), (letter) => letter.charCodeAt(0));
    if (canvas.width !== width) Object.assign(canvas, { width, height });
    canvas.getContext("2d").putImageData(new ImageData(bytes, width), 0, 0);
  };
  return [canvas, show];
}

export const NO_CAMERA = "This net steers by sight, and this robot has no camera. Only the simulator has one.";
