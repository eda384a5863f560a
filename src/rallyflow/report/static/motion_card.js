// A motion's card: its animation, and the charts that follow it.

import { Clock } from "clock";
import { connectLoads } from "loads";
import { Player } from "player";
import { plot } from "plots";
import { WHOLE_FOLDER, connectSources, loadData } from "sources";

/** Returns the card's player, and the function that goes to a time. */
export function connectMotion(card) {
  const figure = card.querySelector(".video");
  const [player, { source, fps }, origin] = [new Player(figure), figure.dataset, Number(card.dataset.start)];
  player.video.addEventListener("loadedmetadata", () => player.setClock(Clock.steady(Number(fps), origin, player.video.duration)));
  player.video.onclick = () => player.toggle();
  connectSources(player, [{ address: source, origin }]);

  const show = ({ failures, diagnosis }) => card.querySelector(".diagnosis").append(...diagnosis.map((chart) => plot(chart, failures, player)));
  connectLoads(card, player);
  loadData(card.dataset.charts).then(show, () => card.querySelector(".diagnosis").append(`The file of charts is missing. ${WHOLE_FOLDER}`));
  return { player, goTo: (time) => player.clock && player.stopAt(player.clock.frameAt(time)) };
}
