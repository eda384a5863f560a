// A map of the court, on which every dot can be reached: by a click near it, or by going through them in order.

import { button, element } from "dom";

const REACH_PX = 18;
// Pixels within which dots hide one another. A click on them again gives the next.
const OVERLAP_PX = 3;

/** The index of the court map's dot that is nearest to a click, or -1. `current` is that of the one picked before. */
export function nearestDot(map, dots, click, current) {
  const toScreen = map.getScreenCTM();
  const distances = dots.map((dot) => {
    const { e: x, f: y } = dot.transform.baseVal[0].matrix;
    const place = new DOMPoint(x, y).matrixTransform(toScreen);
    return Math.hypot(place.x - click.clientX, place.y - click.clientY);
  });
  const least = Math.min(...distances);
  const under = [...dots.keys()].filter((index) => distances[index] <= Math.max(least, OVERLAP_PX));
  if (least > REACH_PX) return -1;
  return under.includes(current) ? under[(under.indexOf(current) + 1) % under.length] : distances.indexOf(least);
}

/** Let a court map's dots be picked by clicks and buttons. `onPick` is given the time of the dot that is picked. */
export function connectMap(figure, onPick) {
  const dots = [...figure.querySelectorAll("[data-time]")];
  if (!dots.length) return;
  const [map, caption] = [figure.querySelector("svg"), element("span", { ariaLive: "polite" }, "Click a dot")];
  let current = -1;

  function pick(index) {
    dots[current]?.classList.remove("selected");
    const dot = dots[(current = (index + dots.length) % dots.length)];
    dot.classList.add("selected");
    map.append(dot);
    caption.textContent = dot.querySelector("title").textContent;
    onPick(Number(dot.dataset.time));
  }

  map.onclick = (click) => {
    const index = nearestDot(map, dots, click, current);
    if (index >= 0) pick(index);
  };
  const previous = button("‹", () => pick(Math.max(current, 0) - 1), "Previous dot");
  map.after(element("div", { className: "pager" }, previous, caption, button("›", () => pick(current + 1), "Next dot")));
}
