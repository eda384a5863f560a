// A clip's card: its video with the drawing, its match, and the timeline and the list that go through its events.

import { Chunks } from "chunks";
import { Clock, lowerBound } from "clock";
import { element } from "dom";
import { EventList } from "event_list";
import { connectMatch } from "match_card";
import { hitterOf } from "people";
import { Player } from "player";
import { WHOLE_FOLDER, connectSources, loadData } from "sources";
import { Stage } from "stage";
import { Timeline } from "timeline";

const LISTED_EVENTS = 8;

/** Connect a clip's card in the report. Returns its video player, if it has one, and the function that seeks to a time. */
export async function connectClip(card) {
  const clip = JSON.parse(card.querySelector("script").textContent);
  const stage = clip.footage && (await openFootage(card.querySelector(".video"), clip.footage));
  for (const event of clip.lanes.flatMap((lane) => lane.events)) event.hitter = hitterOf(clip.match, event);
  const goTo = connectEvents(card, clip, stage);
  if (clip.match.plays.length) connectMatch(card, clip, stage?.player, goTo);
  return { player: stage?.player, goTo };
}

/** Set up a clip's video with its overlay. The overlay data is a file of its own, which nothing waits for. */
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
  const missing = () => figure.append(element("p", { className: "aside" }, `The drawing is missing. ${WHOLE_FOLDER}`));
  loadData(drawing).then(({ header, chunks }) => stage.setChunks(new Chunks(header, (number) => chunks[number])), missing);
  return stage;
}

/** Pause a clip's video at a time. A shared video lacks the frames between its rallies, and says so. */
function showMoment(player, time) {
  if (!player) return;
  const [frame, remark] = [player.clock.frameAt(time), player.root.querySelector(".remark")];
  player.stopAt(frame);
  if (player.frame === frame) return;
  remark.textContent = `Frame ${frame} lies outside the rallies, and is not in this copy.`;
  player.addEventListener("frame", () => (remark.textContent = ""), { once: true });
}

/** Connect a clip's timeline of events, with the first lane and any other that is chosen. Returns the function that seeks. */
function connectEvents(card, { lanes, spans, start, end }, stage) {
  const player = stage?.player;
  const control = (name) => card.querySelector(`.browse [name=${name}]`);
  const list = new EventList(card.querySelector(".events"), LISTED_EVENTS, (event) => pick(event));
  const timeline = new Timeline(card.querySelector(".timeline"), { start, end, onPick: pick, onSeek: goTo });
  const choice = card.querySelector(".events select");
  const lane = () => lanes[choice.selectedIndex] ?? { events: [] };

  function select(event) {
    const shown = [...new Set([lanes[0], lane()])].filter((each) => lanes.includes(each));
    if (shown.at(-1) !== timeline.lanes.at(-1)) timeline.update({ lanes: shown });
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
  card.querySelector(".comparison")?.addEventListener("click", ({ target }) => {
    const system = target.closest("[data-time]")?.closest("[data-system]").dataset.system;
    if (system === undefined) return;
    choice.selectedIndex = lanes.findLastIndex(({ name }) => name === system);
    select(null);
  });
  timeline.update({ spans: spans ?? [] });
  select(null);
  return goTo;
}
