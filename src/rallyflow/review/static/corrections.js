// What the user says of points, as changes to the annotations. The server works out what follows from it.

import { difference, inOrder } from "./changes.js";

// Seconds from a shot within which a hit's mark is of that shot.
const SAME_HIT_S = 0.15;
const SUBJECTS = [["winner_end"], ["is_point"], ["changed_ends"], ["score", "games", "set"]];

export const endOf = (play, team) => (team === play.near ? "near" : "far");

export class Corrections {
  /** Set up the corrections of tennis points. `reel` has the points and rallies as they are now. */
  constructor(saver, history, clock, reel) {
    Object.assign(this, { saver, history, clock, reel });
  }

  get notes() {
    return this.saver.annotations.points;
  }

  /** The tennis points whose winner, or the call of whose last shot, the user has given. */
  checked() {
    const calls = this.saver.annotations.events.filter((event) => event.outcome).map((event) => this.clock.timeOf(event.frame));
    const lasts = calls.filter((time) => Math.abs(this.reel.at(time)?.shots.at(-1)?.time - time) <= SAME_HIT_S);
    return new Set([...this.notes.filter((note) => note.winner_end).map((note) => note.time), ...lasts].map((time) => this.reel.at(time)));
  }

  notesOn = (play) => this.notes.filter((note) => this.reel.at(note.time) === play);

  /** Set a tennis point's winner. A call of its last shot that led to the other winner is removed. */
  setWinner(play, team) {
    const calls = team === play.winner || !play.shots.length ? [] : [[play.shots.at(-1), undefined]];
    this.#make(play.moment, { ...this.#said(play, { time: play.moment, winner_end: endOf(play, team) }), calls });
  }

  /** Call a shot in, out, net or let. If that ends the rally, the calls of its later shots are removed. */
  call(play, shot, outcome) {
    const later = play.shots.filter((other) => other.rally === shot.rally && other.time > shot.time);
    const isDeciding = shot.rally === play.shots.at(-1).rally && (outcome !== "in" || !later.length);
    const dropped = isDeciding ? this.#about(play, "winner_end") : [];
    this.#make(shot.time, { dropped, calls: [[shot, outcome], ...(outcome === "in" ? [] : later.map((other) => [other, undefined]))] });
  }

  add(time) {
    this.#make(time, { noted: [{ time: Number(time.toFixed(3)), is_point: true }] });
  }

  /** Mark a rally as no point. Its other corrections are removed, as its calls would keep it in play. */
  remove(play) {
    const [dropped, calls] = [this.notesOn(play), play.shots.map((shot) => [shot, undefined])];
    const isOnlyAdded = !play.shots.length && dropped.some((note) => note.is_point);
    this.#make(play.moment, { dropped, noted: isOnlyAdded ? [] : [{ time: play.moment, is_point: false }], calls });
  }

  restore(note) {
    this.#make(note.time, { dropped: [note] });
  }

  setEnds(play, hasChanged) {
    this.#make(play.start, this.#said(play, { time: play.start, changed_ends: hasChanged }));
  }

  /** Set the score before a point. `points` and `games` have the first team's first, and the file the server's. */
  setScore(play, { points, games, set }) {
    const served = (pair) => (play.server ? pair.toReversed() : pair);
    this.#make(play.start, this.#said(play, { time: play.start, score: served(points).join("-"), games: served(games), set }));
  }

  /** The user's notes on a point that concern only one subject, such as its winner or its score, named by `key`. */
  #about(play, key) {
    const keys = ["time", ...SUBJECTS.find((subject) => subject.includes(key))];
    return this.notesOn(play).filter((note) => Object.keys(note).every((own) => keys.includes(own)));
  }

  #said(play, note) {
    return { dropped: this.#about(play, Object.keys(note)[1]), noted: [note] };
  }

  /**
   * Make one change of notes and calls. `calls` has pairs of a shot and its outcome; `moment` is where an undo goes.
   */
  #make(moment, { dropped = [], noted = [], calls = [] }) {
    const old = this.saver.annotations;
    const events = calls.reduce((marks, [shot, outcome]) => this.#withCall(marks, shot, outcome), old.events);
    const [frames, reach] = [[this.clock.frameAt(moment), ...calls.map(([shot]) => shot.frame)], Math.ceil(SAME_HIT_S * this.clock.fps) + 1];
    const change = difference(old, { ...old, events }, Math.min(...frames) - reach, Math.max(...frames) + reach, { dropped, noted });
    if (change) this.history.make({ ...change, moment });
  }

  /** The annotated events with a shot's call set or cleared. A hit that was annotated only for its call goes with it. */
  #withCall(marks, shot, outcome) {
    const mark = marks.find(({ frame, label }) => label === "H" && Math.abs(this.clock.timeOf(frame) - shot.time) <= SAME_HIT_S);
    if (mark?.outcome === outcome) return marks;
    const changed = { frame: shot.frame, label: "H", ...mark, outcome };
    const isKept = outcome || changed.stroke || changed.player || this.saver.annotations.spans.some(([first, stop]) => first <= changed.frame && changed.frame < stop);
    return [...marks.filter((other) => other !== mark), ...(isKept ? [changed] : [])].sort(inOrder);
  }
}
