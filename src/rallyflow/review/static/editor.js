// The editor of one clip: what each button does, and keeping the picture, the timeline and the list in step.

import { Chunks } from "chunks";
import { Clock, formatTime, lowerBound } from "clock";
import { EventList } from "event_list";
import { slotsOf } from "people";
import { Player } from "player";
import { Stage } from "stage";
import { Timeline } from "timeline";
import { CourtTool } from "./court.js";
import { CourtCell } from "./court_cell.js";
import { connectFootage } from "./footage.js";
import { History } from "./history.js";
import { connectKeys, control } from "./keys.js";
import { connectMagnifier } from "./magnifier.js";
import { Order } from "./order.js";
import { showEvent, showProgress, strokeButtons } from "./panel.js";
import { Results } from "./results.js";
import { Review } from "./review.js";
import { Saver } from "./saver.js";
import { ask, askMatch, dismissNotice, notify } from "./server.js";

const LISTED_EVENTS = 8;
const REPLAY_S = 0.5;
const REPLAY_RATE = 0.5;

const root = document.getElementById("editor");
const [player, saver] = [new Player(root.querySelector(".video")), new Saver(root.dataset.clip)];
let [facts, file] = await Promise.all([ask("facts"), saver.open()]).catch((error) => {
  player.say(`${error.message} Then load this page again.`);
  throw error;
});
const clock = await Clock.unpack(facts.clock);
const [history, order, courtCell] = [new History(saver, root.dataset.clip), new Order(), new CourtCell(root.dataset.clip)];
const review = new Review(saver, history, clock);
const stage = new Stage(player, facts.size);
const court = new CourtTool(stage, root.querySelector("#court [role=status]"), courtCell);
const results = new Results(root.dataset.clip);
const list = new EventList(root.querySelector(".events"), LISTED_EVENTS, goTo);
const timeline = new Timeline(root.querySelector(".timeline"), {
  start: clock.start,
  end: clock.end,
  onPick: goTo,
  onSeek(time) {
    player.stopAt(clock.frameAt(time));
    select(latest());
  },
});
/** The selected hit or bounce, which the editor's buttons act on. It stays while single frames are stepped through. */
let selected = null;
/** The frame at which the slow replay around an event ends, and the video goes back to that event. */
let replayUntil = Infinity;

const canChange = () => !facts.obstacle && !saver.isInConflict;

function select(event) {
  selected = event ?? null;
  timeline.select(selected);
  list.show(order.events, selected);
  showEvent(selected, player.frame, review, canChange());
}

function goTo(event) {
  if (!event) return;
  player.stopAt(event.frame);
  select(event);
}

/** The last hit or bounce at or before the frame on the screen. */
const latest = () => review.events[lowerBound(review.events, player.frame + 1, (event) => event.frame) - 1];

/** Redraw the editor's hits and bounces, and select the one that matches a given event. */
function refresh(like = selected) {
  review.refresh();
  order.arrange(review.events);
  stage.events = review.events;
  const spans = saver.annotations.spans.map((span) => span.map((frame) => clock.timeOf(frame)));
  timeline.update({ lanes: [{ name: "", events: review.events }], spans, removed: review.removed, onsets: facts.onsets });
  select(like && review.at(like.frame, like.label));
  showProgress(review);
  stage.draw();
}

function neighbour(direction) {
  const { events, isLeastSureFirst } = order;
  if (selected && (isLeastSureFirst || selected.frame === player.frame)) return events[events.indexOf(selected) + direction];
  const after = lowerBound(review.events, player.frame + (direction > 0), (event) => event.frame);
  return isLeastSureFirst ? (order.uncheckedAfter(null) ?? events[0]) : events[after - (direction < 0)];
}

/** Replace a hit or bounce with a changed one. Returns whether the change was made. */
function replace(old, changed) {
  const isInTheWay = (event) => event !== old && event.frame === changed?.frame && (event.label === changed.label || (event.isPending && old?.frame !== event.frame));
  const isBlocked = review.events.some(isInTheWay);
  notify("taken", isBlocked && "Another event is in that frame. Check, move or delete that one first.");
  if (isBlocked) return false;
  notify("finished", null);
  player.video.pause();
  order.place(changed, old ?? selected);
  review.replace(old, changed);
  refresh(changed);
  return true;
}

const change = (fields) => replace(selected, { ...selected, ...fields });

/** Move a hit or bounce to another frame. Its pixel position is dropped: the workflow takes the new frame's. */
function move(event, frame) {
  if (frame < clock.first || frame > clock.last) return;
  if (replace(event, { ...event, frame, x: undefined, y: undefined })) goTo(selected);
}

/** Accept or delete the selected hit or bounce, and go to the next unchecked one, or with none left to the very next. */
function settle(changed) {
  const [wasPending, unchecked] = [selected.isPending, order.uncheckedAfter(selected)];
  const next = unchecked ?? (!wasPending && order.events[order.events.indexOf(selected) + 1]);
  if (!replace(selected, changed)) return;
  if (next) goTo(review.at(next.frame, next.label));
  else if (wasPending) notify("finished", "Every event is checked. Update the results to see the scores and the new report.");
}

/** Add a hit or bounce at the frame on the screen. One of the same kind a few frames away is taken to be the same. */
function add(label) {
  const [{ frame }, twin] = [player, review.twinIn(review.events, { frame: player.frame, label })];
  if (!twin) replace(null, { frame, label });
  else if (twin.frame === frame) replace(twin, twin);
  else move(twin, frame);
}

/** Go to the first hit or bounce in a range of frames, or with none there to the range's first frame. */
function goToStretch(first, stop) {
  const event = review.events.find(({ frame }) => first <= frame && frame < stop);
  player.stopAt(event?.frame ?? first);
  select(event);
}

/** Show what an undo or a redo has changed. Where it has removed an event, no other is selected in its place. */
function showTakenBack(change) {
  notify("finished", null);
  if (!change) return notify("elsewhere", "That step cannot be taken back, as its event was changed in another tab or program.");
  const [was, is] = change.subject ?? [];
  refresh(is ?? null);
  if (is ?? was) player.stopAt((is ?? was).frame);
  else goToStretch(change.first, change.stop);
}

function resetRally() {
  const rally = review.resetRally(player.frame);
  refresh(null);
  goToStretch(...rally);
  const [from, to] = rally.map((frame) => formatTime(clock.timeOf(frame)));
  notify("finished", `From ${from} to ${to}, the events of ${review.system.name} are to check again. Undo brings yours back.`);
}

const loadDrawing = () => ask("drawing").then((header) => stage.setChunks(new Chunks(header, (number) => ask(`drawing/${number}`))));

/** Load the match, which tells who is at which end. A clip that has none yet keeps the ends' names. */
async function loadPeople() {
  review.match = await askMatch(saver.annotations).catch(() => null);
  refresh();
}

const following = (values, value) => values[values.indexOf(value) + 1];

/** The detectors whose events may be suggested. Annotations started from one get no other, so scores can name it. */
function systemsOnOffer() {
  const name = saver.annotations.started_from;
  return facts.systems.filter((system) => !name || system.name === name);
}

function toggleCourt() {
  if (stage.tool) {
    root.classList.remove("court");
    court.close();
    goTo(selected);
  } else {
    court.open().then(() => root.classList.add("court"), (error) => notify("court", error.message, { failed: true }));
  }
}

function replay() {
  const frames = Math.round(REPLAY_S * clock.fps);
  player.seek(selected.frame - frames);
  replayUntil = Math.min(selected.frame + frames, clock.last);
  player.video.playbackRate = REPLAY_RATE;
  player.play();
}

function jump(seconds) {
  player.seek(clock.frameAt(player.time + seconds));
  select(latest());
}

const commands = {
  next: () => goTo(neighbour(1)),
  previous: () => goTo(neighbour(-1)),
  replay,
  accept: () => settle(selected),
  delete: () => settle(null),
  move: () => move(selected, player.frame),
  earlier: () => move(selected, selected.frame - 1),
  later: () => move(selected, selected.frame + 1),
  swap: () => change({ label: selected.label === "H" ? "B" : "H", stroke: undefined, player: undefined, outcome: undefined }),
  player: () => change({ player: following(slotsOf(review.match), selected.player) }),
  tag: () => change({ tag: following(facts.tags, selected.tag) }),
  "add-hit": () => add("H"),
  "add-bounce": () => add("B"),
  "accept-watched"() {
    review.acceptWatched();
    refresh();
    const [from, to] = review.watched.map((frame) => formatTime(clock.timeOf(frame)));
    notify("finished", `All from ${from} to ${to} counts as checked.`);
  },
  undo: () => showTakenBack(history.undo()),
  redo: () => showTakenBack(history.redo()),
  reset: resetRally,
  system() {
    review.system = following(systemsOnOffer(), review.system) ?? null;
    refresh();
  },
  doubtful() {
    order.toggle();
    control("doubtful").ariaPressed = order.isLeastSureFirst;
    refresh();
    if (order.isLeastSureFirst) goTo(order.events[0]);
  },
  drawing() {
    control("drawing").ariaPressed = stage.isDrawn = !stage.isDrawn;
    stage.draw();
  },
  async update() {
    await Promise.all([saver.sync(), courtCell.isSaved || courtCell.save()]);
    if (saver.isSaved) results.update();
  },
  scores: () => results.toggle(),
  "five-back": () => player.step(-5),
  "five-on": () => player.step(5),
  "second-back": () => jump(-1),
  "second-on": () => jump(1),
  "minute-back": () => jump(-60),
  "minute-on": () => jump(60),
  out: () => timeline.zoom(1 / 2),
  in: () => timeline.zoom(2),
  court: toggleCourt,
  "court-done": toggleCourt,
  "court-next": () => court.nextCorner(),
  "court-out": () => court.zoom(2),
  "court-in": () => court.zoom(1 / 2),
  "court-undo": () => court.undo(),
  "court-find": () => court.findAgain(),
};
for (const [name, command] of Object.entries(commands)) control(name).onclick = command;
for (const each of strokeButtons) each.onclick = () => change({ stroke: selected.stroke === each.name ? undefined : each.name });
connectKeys((press) => stage.tool?.nudge(press) || (press.key === "Escape" && dismissNotice()));

player.addEventListener("frame", () => {
  if (player.frame >= replayUntil && !player.video.paused) return goTo(selected);
  timeline.setTime(player.time);
  review.see(player.frame, !player.video.paused);
  if (!player.video.paused && replayUntil === Infinity && latest() && latest() !== selected) select(latest());
  else showEvent(selected, player.frame, review, canChange());
});
player.video.addEventListener("pause", () => {
  if (replayUntil < Infinity) player.video.playbackRate = player.video.defaultPlaybackRate;
  replayUntil = Infinity;
});
saver.addEventListener("replaced", () => refresh());
for (const part of [saver, courtCell]) part.addEventListener("saved", () => results.check());
results.addEventListener("finished", async () => {
  facts = await ask("facts");
  review.system = facts.systems.find(({ name }) => name === review.system?.name) ?? null;
  loadDrawing();
  loadPeople();
  refresh();
});

for (const name of ["drawing", "sound"]) control(name).ariaPressed = true;
const { events: marked, spans: reviewed, started_from: origin } = saver.annotations;
for (const warning of file.warnings) notify(warning, warning);
if (facts.obstacle) notify("obstacle", `Nothing can be changed here. ${facts.obstacle}`, { failed: true, choices: {} });
else if (!file.hasSpans && marked.length && marked.at(-1).frame - marked[0].frame < clock.times.length / 2) {
  const limit = () => (review.limitToAnnotated(), refresh());
  const choices = { "It is whole"() {}, "Only its marked part was annotated": limit };
  notify("spans", "This file of annotations does not say which part was reviewed, so the whole clip counts.", { choices });
}
// Annotations that were made from nothing stay so, unless the user asks for a system.
review.system = origin || !reviewed.length ? (systemsOnOffer()[0] ?? null) : null;
connectFootage(player, clock, facts);
connectMagnifier(document.getElementById("magnifier"), stage);
loadDrawing();
refresh();
goTo(review.events.find((event) => event.isPending) ?? review.events[0]);
root.dataset.ready = "";
loadPeople();
