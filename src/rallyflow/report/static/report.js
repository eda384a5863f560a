// Connect each card of the report when it is first opened, so that a page of many clips opens at once.

import { Chunks } from "chunks";
import { Clock, lowerBound } from "clock";
import { element } from "dom";
import { EventList } from "event_list";
import { connectMap } from "maps";
import { Player } from "player";
import { WHOLE_FOLDER, connectSources } from "sources";
import { Stage } from "stage";
import { paginate, stackWhereNarrow } from "tables";
import { Timeline } from "timeline";

const LISTED_EVENTS = 8;

function openAnimation(figure) {
  const [player, { source, fps }] = [new Player(figure), figure.dataset];
  const origin = Number(figure.closest("[data-start]").dataset.start);
  player.video.addEventListener("loadedmetadata", () => player.setClock(Clock.steady(Number(fps), origin, player.video.duration)));
  player.video.onclick = () => player.toggle();
  connectSources(player, [{ address: source, origin }]);
  return player;
}

/** A clip's video, as a stage. Its drawing is a file of its own, which nothing waits for. */
async function openFootage(figure, { clock, size, drawing, sources }) {
  const [player, button] = [new Player(figure), figure.querySelector("[name=drawing]")];
  figure.querySelector(".picture").style.aspectRatio = size.join("/");
  connectSources(player, sources);
  player.setClock(await Clock.unpack(clock));
  const stage = new Stage(player, size);
  stage.canvas.onclick = () => player.toggle();
  button.onclick = () => {
    button.ariaPressed = stage.isDrawn = !stage.isDrawn;
    stage.draw();
  };
  player.addEventListener("shown", () => (button.hidden = Boolean(player.source.isDrawn)));
  const script = element("script", { src: drawing });
  script.onload = () => stage.setChunks(new Chunks(script.drawing.header, (number) => script.drawing.chunks[number]));
  script.onerror = () => figure.append(element("p", { className: "aside" }, `The drawing is missing. ${WHOLE_FOLDER}`));
  document.head.append(script);
  return stage;
}

/** Stop at a time. A shared video lacks the frames between its rallies, and says so. */
function showMoment(player, time) {
  if (!player?.clock) return;
  const [frame, remark] = [player.clock.frameAt(time), player.root.querySelector(".remark")];
  player.stopAt(frame);
  if (player.frame === frame || !remark) return;
  remark.textContent = `Frame ${frame} lies outside the rallies, and is not in this copy.`;
  player.addEventListener("frame", () => (remark.textContent = ""), { once: true });
}

/** The timeline, the list and the keys that go through a clip's events. Returns the function that goes to a time. */
function connectEvents(card, { lanes, spans, start, end }, stage) {
  const player = stage?.player;
  const control = (name) => card.querySelector(`.browse [name=${name}]`);
  const list = new EventList(card.querySelector(".events"), LISTED_EVENTS, (event) => pick(event));
  const timeline = new Timeline(card.querySelector(".timeline"), { start, end, onPick: pick, onSeek: goTo });
  const choice = card.querySelector("select");
  const lane = () => lanes[choice.selectedIndex] ?? { events: [] };

  function select(event) {
    timeline.select(event);
    list.show(lane().events, event);
    if (stage) Object.assign(stage, { events: lane().events }).draw();
  }

  function goTo(time) {
    showMoment(player, time);
    timeline.setTime(time);
  }

  function pick(event, its = lane()) {
    choice.selectedIndex = lanes.indexOf(its);
    select(event);
    goTo(event.time);
  }

  function move(direction) {
    const [{ events }, { selected, time }] = [lane(), timeline];
    const isOnEvent = events.includes(selected) && Math.abs(selected.time - time) < 1e-3;
    const after = lowerBound(events, time, (event) => event.time);
    const event = events[isOnEvent ? events.indexOf(selected) + direction : after - (direction < 0)];
    if (event) pick(event);
  }

  const keys = {
    ArrowUp: (control("previous").onclick = () => move(-1)),
    ArrowDown: (control("next").onclick = () => move(1)),
    "-": (control("out").onclick = () => timeline.zoom(1 / 2)),
    "+": (control("in").onclick = () => timeline.zoom(2)),
    ArrowLeft: () => player?.step(-1),
    ArrowRight: () => player?.step(1),
    " ": () => player?.toggle(),
  };
  timeline.root.onkeydown = (press) => {
    if (!keys[press.key] || press.ctrlKey || press.metaKey || press.altKey) return;
    press.preventDefault();
    keys[press.key]();
  };
  choice.onchange = () => select(null);
  player?.addEventListener("frame", () => timeline.setTime(player.time));
  timeline.update({ lanes, spans: spans ?? [] });
  select(null);
  return goTo;
}

async function connect(card) {
  card.querySelectorAll("[data-paged]").forEach(paginate);
  card.querySelectorAll("table").forEach(stackWhereNarrow);
  const [figure, data] = [card.querySelector(".video"), card.querySelector("script")];
  const clip = data && JSON.parse(data.textContent);
  const stage = clip?.footage && (await openFootage(figure, clip.footage));
  const player = clip ? stage?.player : figure && openAnimation(figure);
  const goTo = clip ? connectEvents(card, clip, stage) : (time) => showMoment(player, time);
  const show = (time) => {
    goTo(time);
    figure?.firstElementChild.scrollIntoView({ block: "nearest" });
  };
  for (const map of card.querySelectorAll(".court")) connectMap(map, show);
  card.addEventListener("click", ({ target }) => {
    const link = target.closest("button[data-time]");
    if (link) show(Number(link.dataset.time));
    if (link && "play" in link.dataset) player?.play();
  });
  card.addEventListener("toggle", () => card.open || player?.video.pause());
  card.dataset.ready = "";
}

for (const card of document.querySelectorAll(".card")) {
  if (card.open === false) card.addEventListener("toggle", () => connect(card), { once: true });
  else connect(card);
}

for (const picture of document.images) {
  const explain = () => picture.replaceWith(`The picture ${picture.getAttribute("src")} is missing. ${WHOLE_FOLDER}`);
  picture.onerror = explain;
  if (picture.complete && !picture.naturalWidth && picture.currentSrc) explain();
}
