// A motion's card: its 3D view, the findings that lead into it, and the charts that follow it.

import { BodyView } from "body_view";
import { connectLoads } from "loads";
import { plot } from "plots";
import { WHOLE_FOLDER, loadData } from "sources";

/** Connect a motion's card. Returns its 3D view as its player, and the function that goes to a time. */
export async function connectMotion(card) {
  const findings = [...card.querySelectorAll(".findings p")].map((line) => {
    const { start, end, joints } = line.dataset;
    const finding = { start: Number(start), end: Number(end), joints: joints.split(" ").filter(Boolean), what: line.querySelector("span").textContent };
    line.querySelector("button").onclick = () => (view.chosen = finding);
    return finding;
  });
  const view = new BodyView(card.querySelector(".view"), findings);
  await loadData(card.dataset.view).then((data) => view.load(data), () => (view.remark.textContent = `The file of this view is missing. ${WHOLE_FOLDER}`));

  const show = ({ failures, diagnosis }) => card.querySelector(".diagnosis").append(...diagnosis.map((chart) => plot(chart, failures, view)));
  if (card.dataset.charts) {
    connectLoads(card, view);
    loadData(card.dataset.charts).then(show, () => card.querySelector(".diagnosis").append(`The file of charts is missing. ${WHOLE_FOLDER}`));
  }

  const goTo = (time) => view.clock && view.stopAt(view.clock.frameAt(time));
  if (card.dataset.moment) goTo(Number(card.dataset.moment));
  return { player: view, goTo };
}
