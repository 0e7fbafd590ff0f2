// The camera's pictures. They are tiny, and are shown with their pixels sharp.

import { h } from "./dom.js";

/** Returns an element, and the function that shows a picture in it, or hides it if there is none. */
export function pictureView(id, alt) {
  const image = h("img.picture", { id, alt, hidden: true });
  const show = (address) => {
    image.hidden = !address;
    if (address) image.src = address;
  };
  return [image, show];
}

export const NO_CAMERA = "This net steers by sight, and this robot has no camera. Only the simulator has one.";
