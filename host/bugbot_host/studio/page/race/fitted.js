// A list whose letters are as large as they can be with every row in view.

import { h } from "../dom.js";

const [LARGEST, SMALLEST] = [2.6, 0.85]; // rem; a list that needs less scrolls

export function fitted(list) {
  const box = h("div.fitted", list);
  const fit = () => {
    for (let size = LARGEST; size >= SMALLEST; size *= 0.96) {
      list.style.setProperty("--size", `${size}rem`);
      if (list.offsetHeight <= box.offsetHeight) return;
    }
  };
  new ResizeObserver(fit).observe(box, { box: "border-box" });
  new MutationObserver(fit).observe(list, { childList: true });
  return box;
}
