// Connect each card of the report when it is first opened, so that a page of many clips opens at once.

import { Clock, lowerBound } from "clock";
import { EventList } from "event_list";
import { connectMap } from "maps";
import { Player } from "player";
import { paginate, stackWhereNarrow } from "tables";
import { Timeline } from "timeline";

const LISTED_EVENTS = 8;
const LARGEST_DOWNLOAD_BYTES = 1e9;
const ALL_FOLDER = "The videos and pictures lie beside this page: copy or unzip the whole results folder.";

function openPlayer(figure) {
  const [player, { source, fps }] = [new Player(figure), figure.dataset];
  const { video } = player;
  const missing = `The video ${decodeURIComponent(source)} is missing, or this browser cannot play it. ${ALL_FOLDER}`;
  player.addEventListener("unplayable", () => player.say(missing));
  // Some servers, such as Python's http.server, give no part of a file. A copy in the browser can be sought.
  player.addEventListener("unseekable", () => loadWhole(player, source).catch(() => player.say(missing)), { once: true });
  if (fps) {
    const start = Number(figure.closest("[data-start]")?.dataset.start ?? 0);
    video.addEventListener("loadedmetadata", () => player.setClock(Clock.steady(Number(fps), start, video.duration), start));
  }
  video.onclick = () => player.toggle();
  player.load(source);
  return player;
}

async function loadWhole(player, source) {
  const cause = "This server cannot jump within a video";
  player.say(`${cause}, so all of it is being loaded…`);
  const response = await fetch(source);
  if (response.headers.get("Content-Length") <= LARGEST_DOWNLOAD_BYTES) {
    player.load(URL.createObjectURL(await response.blob()));
  } else {
    response.body.cancel();
    player.say(`${cause}, and this one is too large to load whole. Open report.html from the disk, or use rallyflow review.`);
  }
}

/** The timeline, the list and the keys that go through a clip's events. Returns the function that goes to a time. */
function connectEvents(card, { lanes, spans, start, end }, player) {
  const control = (name) => card.querySelector(`.browse [name=${name}]`);
  const list = new EventList(card.querySelector(".events"), LISTED_EVENTS, (event) => pick(event));
  const timeline = new Timeline(card.querySelector(".timeline"), { start, end, onPick: pick, onSeek: goTo });
  const choice = card.querySelector("select");
  const lane = () => lanes[choice.selectedIndex] ?? { events: [] };

  function select(event) {
    timeline.select(event);
    list.show(lane().events, event);
  }

  function goTo(time) {
    timeline.setTime(time);
    player?.stopAt(player.clock.frameAt(time));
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
  const player = figure && openPlayer(figure);
  let goTo = (time) => player?.clock && player.stopAt(player.clock.frameAt(time));
  if (data) {
    const clip = JSON.parse(data.textContent);
    player?.setClock(await Clock.unpack(clip.clock), clip.start);
    goTo = connectEvents(card, clip, player);
  }
  const show = (time) => {
    goTo(time);
    player?.video.scrollIntoView({ block: "nearest" });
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
  const explain = () => picture.replaceWith(`The picture ${picture.getAttribute("src")} is missing. ${ALL_FOLDER}`);
  picture.onerror = explain;
  if (picture.complete && !picture.naturalWidth && picture.currentSrc) explain();
}
