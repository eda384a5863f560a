// What the review by point shows: the point at hand with its buttons, the list of all, and the strip of the whole video.

import { formatTime } from "clock";
import { element, freshContext } from "dom";
import { capitalise, reveal, scoreOf, shotButtons, teamDot } from "scoreboard";
import { endOf } from "./corrections.js";
import { control } from "./keys.js";

const card = document.getElementById("point");
const COLOURS = ["#1b6fd0", "#d9611a"];

export const hasChangedEnds = (plays, play) => (plays[plays.indexOf(play) - 1] ?? play).near !== play.near;

/** The text and the CSS class of the tag that shows a point's confidence, or that it was checked. */
function verdictOn(play, queue) {
  if (queue.isAfterGap(play)) return ["score jumps", "warn"];
  if (queue.checked.has(play)) return ["✓ checked", "good"];
  return play.point ? [`${Math.min(Math.round(100 * play.confidence), 99)}% sure`, play.isDoubtful ? "warn" : ""] : ["no point", ""];
}

function sentences(play, { plays, teams }, queue) {
  if (!play) return plays.length ? "No point is counted here.\nIf one was played, stop at its end and add it." : "No point was found.\nPlay the video, and add each at its end.";
  if (queue.isAfterGap(play)) return "The score does not follow from the point before.\nWatch the pause for a missing one, or set the score.";
  const stakes = play.stakes?.length ? ` ${capitalise(play.stakes.join(", "))}.` : "";
  const server = play.server === undefined ? "" : `${teams[play.server]} to serve.${stakes}\n`;
  return `${server}${play.summary}.`;
}

/** Show the current tennis point with its buttons. `onShot` is given a shot that is picked. */
export function showPoint(play, match, queue, { canChange, history, onShot }) {
  const [title, tag] = card.querySelector("h3").children;
  const [verdict, kind] = play ? verdictOn(play, queue) : ["", ""];
  title.textContent = play ? `${play.name}${play.before ? ` · set ${play.set}, game ${play.game}` : ""}` : "Between points";
  Object.assign(tag, { textContent: verdict, className: `tag ${kind}` });
  card.querySelector("p").textContent = sentences(play, match, queue);
  match.teams.forEach((name, team) => {
    const button = control(`winner-${team}`);
    const end = play && match.people ? `${endOf(play, team)} end` : "";
    button.firstChild.replaceChildren(element("b", {}, name), element("small", {}, [play?.winner === team && "won", end].filter(Boolean).join(" · ")));
    button.ariaPressed = play?.winner === team;
  });
  card.querySelector(".shots").replaceChildren(...(play ? shotButtons(play, onShot) : []));
  const canJudge = canChange && match.hasCourt;
  const able = {
    ...Object.fromEntries(["winner-0", "winner-1", "remove"].map((name) => [name, canJudge && play])),
    ...Object.fromEntries(["in", "out", "net", "let"].map((name) => [name, canJudge && play?.shots.length])),
    accept: canJudge && play?.winner !== undefined,
    add: canJudge,
    ends: canJudge && play?.point > 1,
    score: canJudge && play?.server !== undefined,
    replay: play,
    pause: play,
    names: canChange,
    undo: canChange && history.done.length,
    redo: canChange && history.undone.length,
  };
  for (const [name, isAble] of Object.entries(able)) control(name).disabled = !isAble;
  control("ends").ariaPressed = Boolean(play) && hasChangedEnds(match.plays, play);
}

/** Highlight the shot to which the user's next line call would apply. */
export function markShot(play, shot) {
  const buttons = [...card.querySelector(".shots").children];
  buttons.forEach((button, index) => (button.ariaCurrent = play.shots[index] === shot));
  reveal(buttons[play?.shots.indexOf(shot)]);
  for (const button of card.querySelectorAll(".call")) button.ariaPressed = shot?.outcome === button.name;
}

/** The editor's list of a match's points. A correction changes few rows, so the others are reused. */
export class PointList {
  /** A cache of the point list's elements by their content, and the row of each point. */
  #items = new Map();
  #rows = new Map();

  constructor(root, onPick, onRestore) {
    Object.assign(this, { root, onPick, onRestore });
  }

  /** Show the list of all points and rallies. `removed` are the user's notes that mark a rally as no point. */
  show({ plays, teams }, queue, removed) {
    const [earlier, timed] = [this.#items, []];
    [this.#items, this.#rows] = [new Map(), new Map()];
    const add = (time, make, ...shown) => {
      const key = JSON.stringify([time, ...shown]);
      const item = (!this.#items.has(key) && earlier.get(key)) || make(...shown);
      this.#items.set(key, item);
      timed.push([time, item]);
      return item;
    };
    plays.forEach((play, index) => {
      const { start, set, game, before } = play;
      if (before && (game !== plays[index - 1]?.game || set !== plays[index - 1]?.set)) add(start, gameHeading, set, before.games, teams[play.server]);
      const [verdict, kind] = verdictOn(play, queue);
      const row = add(start, playRow, play.name, play.winner, before?.points, play.summary, kind && verdict, kind);
      this.#rows.set(play, Object.assign(row, { onclick: () => this.onPick(play) }));
    });
    for (const note of removed) add(note.time, removedRow, note.time).onclick = () => this.onRestore(note);
    const items = timed.sort(([one], [other]) => one - other).map(([, item]) => item);
    const kept = new Set(items);
    for (const item of [...this.root.children]) if (!kept.has(item)) item.remove();
    items.forEach((item, index) => this.root.children[index] === item || this.root.insertBefore(item, this.root.children[index] ?? null));
  }

  mark(play) {
    this.root.querySelector("[aria-current]")?.removeAttribute("aria-current");
    this.#rows.get(play)?.setAttribute("aria-current", true);
    reveal(this.#rows.get(play));
  }
}

const gameHeading = (set, games, server) => element("h4", {}, `Set ${set} · `, scoreOf(games), ` · ${server} to serve`);

function playRow(name, winner, points, summary, verdict, kind) {
  const cells = [teamDot(winner), points ? scoreOf(points) : element("b", {}, name), element("span", {}, summary)];
  return element("button", { type: "button", title: name }, ...cells, kind && element("em", { className: kind }, verdict));
}

function removedRow(time) {
  const cells = [element("span", {}, `Not a point, at ${formatTime(time, 0)}`), element("em", {}, "bring back")];
  return element("button", { type: "button", className: "removed" }, ...cells);
}

/** A strip of the whole video, with each point in its winner's colour. Returns the function that draws the points. */
export function connectStrip(root, player, onSeek) {
  const [[canvas, playhead], { start, end }] = [root.children, player.clock];
  let drawn = [[], () => false];
  function draw(plays = drawn[0], isDoubtful = drawn[1]) {
    drawn = [plays, isDoubtful];
    const [context, { clientWidth, clientHeight }] = [freshContext(canvas), canvas];
    const x = (time) => (clientWidth * (time - start)) / (end - start);
    for (const play of plays) {
      const [left, width] = [x(play.start), Math.max(x(play.end) - x(play.start), 1)];
      Object.assign(context, { fillStyle: COLOURS[play.winner] ?? "#8793a3" }).fillRect(left, 10, width, clientHeight - 14);
      if (isDoubtful(play)) Object.assign(context, { fillStyle: "#e0a800" }).fillRect(left - 1, 2, width + 2, 6);
    }
  }
  root.onpointerdown = root.onpointermove = (pointer) => {
    if (!pointer.buttons) return;
    root.setPointerCapture(pointer.pointerId);
    onSeek(start + ((end - start) * (pointer.clientX - root.getBoundingClientRect().x)) / root.clientWidth);
  };
  player.addEventListener("frame", () => (playhead.style.left = `${(100 * (player.time - start)) / (end - start)}%`));
  new ResizeObserver(() => draw()).observe(root);
  return draw;
}
