// The subject's loads, angles and gait in a motion's card, from what biomechanics/charts.py writes.

import { element } from "dom";
import { plot } from "plots";
import { WHOLE_FOLDER, loadData } from "sources";

const CONTACT = { label: "contact", colour: "#3b8a4e" };

/** Fill a motion card's section on joint loads when it is first opened. Its charts over time follow the `player`. */
export function connectLoads(card, player) {
  const part = card.querySelector(".subject");
  const fill = (name, children) => {
    part.querySelector(`.${name}`).append(...children);
    part.querySelector(`.${name}`).closest("section").hidden = !part.querySelector(`.${name}`).children.length;
  };
  const show = ({ loads, angles, cycles, gait, trust, left_empty: empty, cutoff_hz: cutoff, contact }) => {
    const overTime = (chart) => plot(chart, contact === null ? [] : [contact], player, { mark: CONTACT });
    part.querySelector(".trust").append(`Smoothed at ${cutoff} Hz. ${trust.join(" ")}`);
    part.querySelector(".trust").after(...empty.map((sentence) => element("p", { className: "notice" }, sentence)));
    part.querySelector("video")?.setAttribute("preload", "auto");
    fill("forces", loads.map(overTime));
    fill("angles", angles.map(overTime));
    fill("cycles", cycles.map((chart) => plot(chart, [], null, { unit: "" })));
    fill("gait", gait.map((sentence) => element("p", {}, sentence)));
  };
  const missing = () => part.querySelector(".trust").append(`The file of these charts is missing. ${WHOLE_FOLDER}`);
  part?.addEventListener("toggle", () => loadData(part.dataset.charts).then(show, missing), { once: true });
}
