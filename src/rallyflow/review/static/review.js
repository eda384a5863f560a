// The events of a clip under review: the annotations, and a system's events wherever nobody has looked yet.

import { clamp, lowerBound } from "clock";
import { hitterOf } from "people";
import { covers, difference, inOrder, join, less } from "./changes.js";

// Seconds within which events of one class are one contact. A little further apart, they may be of two balls.
const SAME_EVENT_S = 0.09;
// Seconds to each side of a judged event that count as reviewed: over half the longest pause within a rally.
const REACH_S = 2;
// Seconds to each side that count as reviewed where no system's events are offered: the usual matching tolerance.
const LEAST_REACH_S = 0.15;
// The most seconds by which a busy browser plays on at a time. A longer step is a jump.
const DROPPED_S = 0.7;
// Seconds between two events beyond which a rally has ended.
const PAUSE_S = 3.5;

const toMark = ({ time, isPending, confidence, own, hitter, ...mark }) => mark;

export class Review {
  /** The clip's events in order. Each has its `time`, whether it `isPending`, and as `own` its annotation. */
  events = [];
  /** The detector whose hits and bounces the editor suggests, or null. */
  system = null;
  /** The decoded match, which tells the players' names; or null. */
  match = null;
  /** The first and the last frame of the stretch of video that the user has watched without a jump. */
  watched = [0, -1];
  /** The times of the detector's events that the user has deleted or moved. */
  removed = [];

  constructor(saver, history, clock) {
    Object.assign(this, { saver, history, clock });
  }

  refresh() {
    const { events, spans } = this.saver.annotations;
    const listed = (event, own) => {
      const time = this.clock.timeOf(event.frame);
      return { ...event, own, time, hitter: hitterOf(this.match, { ...event, time }), isPending: !covers(spans, event.frame) };
    };
    const unmatched = (this.system?.events ?? []).filter((event) => !this.twinIn(events, event));
    const offered = unmatched.filter((event) => !covers(spans, event.frame));
    this.removed = unmatched.filter((event) => covers(spans, event.frame)).map((event) => this.clock.timeOf(event.frame));
    this.events = [...events.map((event) => listed(event, event)), ...offered.map((event) => listed(event, null))]
      .filter(({ frame }) => this.clock.first <= frame && frame <= this.clock.last)
      .sort(inOrder);
  }

  /** The event in a list that is the same hit or bounce as a given one. */
  twinIn(events, { frame, label }) {
    const reach = SAME_EVENT_S * this.clock.fps;
    const near = events.slice(...[frame - reach, frame + reach].map((edge) => lowerBound(events, edge, (event) => event.frame)));
    return near.find((event) => event.label === label);
  }

  at(frame, label) {
    return this.events.find((event) => event.frame === frame && event.label === label);
  }

  /** Record that the user saw a frame. Single steps and playing, which may drop frames, extend the watched stretch. */
  see(frame, isPlaying) {
    const [[first, last], reach] = [this.watched, isPlaying ? DROPPED_S * this.clock.fps : 1];
    const goesOn = first <= last && first - 1 <= frame && frame <= last + reach;
    this.watched = goesOn ? [Math.min(first, frame), Math.max(last, frame)] : [frame, frame];
  }

  /** Replace the event `old` with `changed`, and count the frames around both as reviewed. Either may be null. */
  replace(old, changed) {
    const others = this.events.filter((event) => event !== old);
    const stretches = [old, changed].filter(Boolean).map(({ frame }) => this.#around(frame, others));
    this.#review(stretches, old, changed);
  }

  acceptWatched() {
    this.#review([[this.watched[0], this.watched[1] + 1]], null, null);
  }

  /** Count only the frames from the first annotation to the last as reviewed. */
  limitToAnnotated() {
    const { annotations } = this.saver;
    const margin = Math.ceil(LEAST_REACH_S * this.clock.fps);
    const span = [Math.max(annotations.events[0].frame - margin, 0), annotations.events.at(-1).frame + margin];
    this.#make(difference(annotations, { ...annotations, spans: [span] }, 0, Math.max(annotations.spans.at(-1)[1], span[1])));
  }

  /** Discard the corrections of the rally nearest to a frame, so the detector's events are suggested again. Returns its frames. */
  resetRally(frame) {
    const [{ annotations }, { first, last, fps }] = [this.saver, this.clock];
    const frames = [...annotations.events, ...this.system.events].map((event) => event.frame).sort((one, other) => one - other);
    const pauses = frames.slice(1).flatMap((next, index) => (next - frames[index] > PAUSE_S * fps ? Math.ceil((frames[index] + next) / 2) : []));
    const rally = [pauses.findLast((middle) => middle <= frame) ?? first, pauses.find((middle) => middle > frame) ?? last + 1];
    const events = annotations.events.filter((event) => !covers([rally], event.frame));
    this.#make(difference(annotations, { ...annotations, events, spans: less(annotations.spans, [rally]) }, ...rally));
    return rally;
  }

  /**
   * The frames that a verdict on an event speaks for. They stop halfway to a neighbour that is still to be checked.
   * With no system's events to go by, they are only those that were watched.
   */
  #around(frame, others) {
    const [index, { first, last, fps }] = [lowerBound(others, frame, (event) => event.frame), this.clock];
    const limit = (neighbour) => (neighbour.isPending ? Math.ceil((neighbour.frame + frame) / 2) : neighbour.frame);
    const [least, most] = [others[index - 1] ? limit(others[index - 1]) : first, others[index] ? limit(others[index]) : last + 1];
    const reach = Math.ceil((this.system ? REACH_S : LEAST_REACH_S) * fps);
    const [from, to] = this.watched[0] <= frame && frame <= this.watched[1] ? this.watched : [frame, frame];
    const stop = (this.system ? Math.max(frame + reach, to) : frame + reach) + 1;
    return [clamp(Math.min(frame - reach, from), least, frame), Math.max(Math.min(stop, most), frame + 1)];
  }

  /** Count some stretches of frames as reviewed, so that the suggested events in them become annotations. */
  #review(stretches, old, changed) {
    const [before, spans] = [this.saver.annotations, join(stretches)];
    const accepted = this.events.filter((event) => event !== old && !event.own && covers(spans, event.frame));
    const events = [...before.events.filter((event) => event !== old?.own), ...accepted.map(toMark), ...(changed ? [toMark(changed)] : [])];
    const after = { events: events.sort(inOrder), spans: join([...before.spans, ...spans]), started_from: before.started_from };
    const isNewlyReviewed = difference({ ...before, events: [] }, { ...after, events: [] }, spans[0][0], spans.at(-1)[1]);
    if (isNewlyReviewed) after.started_from ??= this.system?.name;
    const judged = [old, ...accepted].filter((event) => event && !event.own).map((event) => event.frame);
    this.#make(difference(before, after, spans[0][0], spans.at(-1)[1]), [old, changed], judged);
  }

  /** Apply an edit of the annotations. `subject` is the selected event before and after it, if there is one. */
  #make(change, subject, judged) {
    if (!change) return;
    this.history.make({ ...change, subject: subject?.map((event) => event && { frame: event.frame, label: event.label }), judged });
    this.refresh();
  }
}
