// The review of one clip by point: what each button does, and keeping the score in step with the corrections.

import { Chunks } from "chunks";
import { Clock } from "clock";
import { Player } from "player";
import { Reel, SWING_S } from "reel";
import { Scoreboard, columnsOf } from "scoreboard";
import { Stage } from "stage";
import { Corrections } from "./corrections.js";
import { askInDialog } from "./dialogs.js";
import { connectFootage } from "./footage.js";
import { History } from "./history.js";
import { connectKeys, control } from "./keys.js";
import { PointList, connectStrip, hasChangedEnds, markShot, showPoint } from "./point_panel.js";
import { Queue } from "./queue.js";
import { Results } from "./results.js";
import { Saver } from "./saver.js";
import { STUDY, ask, askMatch, dismissNotice, notify } from "./server.js";

const JUMP_S = 3;
const LAST_SHOTS = 3;
const SAID_MS = 4000;

const root = document.getElementById("editor");
const { clip } = root.dataset;
const [player, saver] = [new Player(root.querySelector(".video")), new Saver(clip)];
const [opened, results] = [saver.open(), new Results(clip)];
control("update").onclick = () => results.update();
let [facts, match] = await Promise.all([ask("facts?brief"), opened.then(() => askMatch(saver.annotations))]).catch((error) => {
  player.say(`${error.message} Then load this page again.`);
  throw error;
});
const clock = await Clock.unpack(facts.clock);
connectFootage(player, clock, facts);
const [history, reel, stage] = [new History(saver, `${clip}/points`), new Reel(player), new Stage(player, facts.size)];
const corrections = new Corrections(saver, history, clock, reel);
const queue = new Queue(reel, corrections, `${STUDY} seen ${clip}`);
const scoreboard = new Scoreboard(player);
const list = new PointList(root.querySelector(".plays"), goTo, (note) => inTurn(() => correct(() => corrections.restore(note), note.time)));
const drawStrip = connectStrip(document.getElementById("strip"), player, (time) => (queue.forgetDetour(), player.seek(clock.frameAt(time))));
/** The promise of the latest correction. Each waits for the score of the one before, so that key presses keep their order. */
let turn = Promise.resolve();
let waiting = 0;
/** Whether the displayed score lacks a correction, as the server did not answer. */
let isOutOfStep = false;
let shotAtHand = null;
let saying = null;

function inTurn(step) {
  root.ariaBusy = Boolean(++waiting);
  turn = turn.then(step).catch((error) => notify("match", error.message, { failed: true })).finally(() => (root.ariaBusy = Boolean(--waiting)));
  return turn;
}

function say(sentence) {
  const said = document.getElementById("said");
  said.textContent = sentence;
  clearTimeout(saying);
  saying = setTimeout(() => (said.textContent = ""), SAID_MS);
}

function showPlay() {
  const onShot = (shot) => player.stopAt(shot.frame);
  showPoint(reel.current, match, queue, { canChange: !facts.obstacle && !saver.isInConflict, history, onShot });
  list.mark(reel.current);
  const left = queue.toCheck.length;
  document.getElementById("progress").textContent = left ? `${left} of ${match.plays.length} to check` : "Nothing left to check";
  showShot(true);
}

/** Highlight the shot to which a line call would apply: the latest one played, or before the first, the point's last. */
function showShot(isForced = false) {
  const shots = reel.current?.shots ?? [];
  const shot = shots.findLast(({ frame }) => frame <= player.frame) ?? shots.at(-1);
  if (isForced || shot !== shotAtHand) markShot(reel.current, (shotAtHand = shot));
}

/** Show a newly decoded match. Returns the points, other than the current one, whose winner has changed. */
function adopt(decoded) {
  const old = reel.plays;
  match = decoded;
  reel.load(match.plays);
  const turned = queue.compare(old);
  scoreboard.show(match);
  list.show(match, queue, corrections.notes.filter((note) => note.is_point === false));
  drawStrip(match.plays, queue.isDoubtful);
  showPlay();
  return turned;
}

async function decode() {
  isOutOfStep = true;
  const turned = adopt(await askMatch(saver.annotations));
  isOutOfStep = false;
  notify("match", null);
  return turned;
}

/** Apply a correction of a point, and tell the user its effects. With a `time` in another point, seek there. */
async function correct(make, time = undefined) {
  make();
  notify("finished", null);
  const [others, turned] = [match.plays.filter((play) => play.point && play !== reel.current), await decode()];
  const gone = others.filter((play) => !reel.at(play.moment)).length;
  if (time !== undefined && (!reel.current || reel.at(time) !== reel.current)) player.stopAt(clock.frameAt(reel.at(time)?.stretches[0][0] ?? time));
  const play = reel.current;
  const score = play?.after ? ` Now ${columnsOf(play.after).slice(-2).map((pair) => pair.join("–")).join(", ")}.` : "";
  const own = play?.winner === undefined ? "" : `${play.name} to ${match.teams[play.winner]}.${score}`;
  const counted = (count) => `${count} other point${count > 1 ? "s" : ""}`;
  say([own, turned.length && `That changes ${counted(turned.length)}, to check next.`].filter(Boolean).join(" "));
  notify("gone", gone && `With that, ${counted(gone)} no longer ${gone > 1 ? "count" : "counts"}. Undo takes it back.`);
}

/** Wrap an action on the current tennis point as a command for a key or button. */
const onPlay = (make) => () => reel.current && correct(() => make(reel.current));

/** Give the current point to a team. Its score changes at once, and the later ones when the match is decoded. */
function give(play, team) {
  corrections.setWinner(play, team);
  if (play.winner === 1 - team) Object.assign(play, { winner: team, after: play.otherwise, otherwise: play.after });
  scoreboard.show();
  showPlay();
}

function goTo(play) {
  queue.forgetDetour();
  reel.play(play);
}

/** The time from which a point's video is played. A doubtful point begins at its last shots, which tell how it ended. */
function startOf(play) {
  return queue.isLeastSureFirst && play.length > LAST_SHOTS ? play.shots.at(-LAST_SHOTS).time - SWING_S : undefined;
}

function goOn() {
  const play = queue.next(player.time);
  if (play) return reel.play(play, startOf(play));
  player.video.pause();
  showPlay();
  const inOrder = () => (toggleOrder(), goTo(match.plays[0]));
  const choices = { "Update results": update, ...(queue.isLeastSureFirst && match.plays.length && { "Watch all in order": inOrder }), OK() {} };
  notify("finished", queue.isLeastSureFirst ? "No doubtful point is left." : "That was the last point.", { choices });
}

function stopAtShot(direction) {
  const shots = reel.current?.shots ?? [];
  const shot = shots[shots.indexOf(shotAtHand) + direction];
  if (shot) player.stopAt(shot.frame);
}

function toggleOrder() {
  control("doubtful").ariaPressed = queue.isLeastSureFirst = !queue.isLeastSureFirst;
  queue.forgetDetour();
}

async function update() {
  await saver.sync();
  if (saver.isSaved) results.update();
}

async function takeBack(steps, step) {
  if (!steps.length) return;
  const change = step();
  if (change) await correct(() => {}, change.moment);
  else notify("elsewhere", "That step cannot be taken back, as its shot was changed in another tab or program.");
}

function askScore() {
  const { before, set = 1, moment } = reel.current;
  const [[points0, points1], [games0, games1]] = [before?.points ?? [0, 0], before?.games ?? [0, 0]];
  player.video.pause();
  askInDialog("score", { points0, points1, games0, games1, set }, async (typed) => {
    const points = [typed.points0, typed.points1].map((call) => (/^a/i.test(call) ? "AD" : `${Number(call)}`));
    const [games, steps] = [[typed.games0, typed.games1].map(Number), history.done.length];
    await inTurn(() => correct(() => corrections.setScore(reel.at(moment), { points, games, set: Number(typed.set) })));
    const got = reel.at(moment)?.before;
    if (`${got?.points} ${got?.games}` === `${points} ${games}`) return;
    if (history.done.length > steps) await inTurn(() => takeBack(history.done, history.undo));
    throw new Error("That score cannot stand here. Points are 0, 15, 30, 40 or AD, and count from 0 in a tie-break. Highlights have no score.");
  });
  document.querySelectorAll("#score b").forEach((cell, team) => (cell.textContent = match.teams[team]));
}

function askNames() {
  const [near, far] = match.isNamed ? match.teams : ["", ""];
  player.video.pause();
  askInDialog("names", { near, far }, async (names) => {
    await ask("players", "PUT", names);
    notify("names", null);
    results.check();
    await inTurn(decode);
  });
}

const stepsInTurn = {
  "winner-0": onPlay((play) => give(play, 0)),
  "winner-1": onPlay((play) => give(play, 1)),
  ...Object.fromEntries(["in", "out", "net", "let"].map((call) => [call, onPlay((play) => shotAtHand && corrections.call(play, shotAtHand, call))])),
  async accept() {
    const play = reel.current;
    player.video.pause();
    if (play?.winner !== undefined && !queue.checked.has(play)) await correct(() => corrections.setWinner(play, play.winner));
    goOn();
  },
  next: goOn,
  previous() {
    const play = queue.previous(player.time);
    if (play) reel.play(play);
  },
  async add() {
    player.video.pause();
    await correct(() => corrections.add(player.time));
    say("A point is added. Who won it?");
  },
  async remove() {
    player.video.pause();
    await onPlay((play) => corrections.remove(play))();
    say("The point is removed.");
  },
  ends: onPlay((play) => corrections.setEnds(play, !hasChangedEnds(match.plays, play))),
  undo: () => takeBack(history.done, history.undo),
  redo: () => takeBack(history.undone, history.redo),
  update,
};
const commands = {
  score: askScore,
  names: askNames,
  replay: () => reel.play(reel.current),
  pause() {
    const [index, { stretches }] = [match.plays.indexOf(reel.current), reel.current];
    player.seek(clock.frameAt(Math.min((match.plays[index - 1]?.stretches.at(-1)[1] ?? clock.start) + 0.1, stretches[0][0])));
    player.play();
  },
  "shot-back": () => stopAtShot(-1),
  "shot-on": () => stopAtShot(1),
  "seconds-back": () => player.seek(clock.frameAt(player.time - JUMP_S)),
  "seconds-on": () => player.seek(clock.frameAt(player.time + JUMP_S)),
  skipping: () => (control("skipping").ariaPressed = reel.isSkipping = !reel.isSkipping),
  doubtful: toggleOrder,
  drawing() {
    control("drawing").ariaPressed = stage.isDrawn = !stage.isDrawn;
    if (!stage.chunks) ask("drawing").then((header) => stage.setChunks(new Chunks(header, (number) => ask(`drawing/${number}`))));
    stage.draw();
  },
};
for (const [name, step] of Object.entries(stepsInTurn)) control(name).onclick = () => inTurn(step);
for (const [name, command] of Object.entries(commands)) control(name).onclick = command;
connectKeys((press) => press.key === "Escape" && dismissNotice());

stage.canvas.onclick = () => player.toggle();
stage.isDrawn = false;
player.addEventListener("frame", () => showShot());
reel.addEventListener("change", showPlay);
reel.addEventListener("end", () => (player.video.pause(), inTurn(goOn)));
saver.addEventListener("replaced", () => inTurn(decode));
saver.addEventListener("saved", () => (results.check(), isOutOfStep && !waiting && inTurn(decode)));
results.addEventListener("finished", () => inTurn(decode));

for (const name of ["sound", "skipping", "doubtful"]) control(name).ariaPressed = true;
if (facts.obstacle) notify("obstacle", `Nothing can be changed here. ${facts.obstacle}`, { failed: true, choices: {} });
if (!match.hasCourt) notify("court", "Without a court there are no points. Place its corners under Events, and update the results.");
else if (!match.isNamed) notify("names", "Who plays?", { choices: { "Type their names": askNames, OK() {} } });
adopt(match);
if (!queue.toCheck.length) toggleOrder();
const opening = queue.toCheck[0] ?? match.plays[0];
if (opening) reel.show(opening, startOf(opening));
root.dataset.ready = "";
