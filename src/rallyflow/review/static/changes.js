// A change to a clip's annotations: what a stretch of frames held before, and what it holds after.
// Only the difference is made, so it can be undone, and can be made on a file in which another has changed other events.
// Annotations are never altered in place. Their `spans` are pairs of a first frame and the frame after the last.
// Their `points` are notes, of which the later counts. A change lists only those that it drops and adds.

import { lowerBound } from "clock";

const FIELDS = ["frame", "label", "player", "stroke", "tag", "outcome"];

export const inOrder = (first, second) => first.frame - second.frame || first.label.localeCompare(second.label);
export const keyOf = ({ frame, label }) => `${frame}${label}`;
const NOTE_FIELDS = ["time", "winner_end", "is_point", "changed_ends", "score", "games", "set"];
const noteText = (note) => JSON.stringify(NOTE_FIELDS.map((name) => note[name]));
const textOf = (event) => JSON.stringify(FIELDS.map((name) => event[name]));

/** The annotated events of one list that are not in another, compared by all their fields or by an `identity`. */
function without(events, others, identity = textOf) {
  const excluded = new Set(others.map(identity));
  return events.filter((event) => !excluded.has(identity(event)));
}

export function covers(spans, frame) {
  return spans[lowerBound(spans, frame + 1, (span) => span[1])]?.[0] <= frame;
}

/** Sort reviewed spans of frames, and join those that touch. */
export function join(spans) {
  const joined = [];
  for (const [first, stop] of spans.toSorted((one, other) => one[0] - other[0])) {
    if (first <= joined.at(-1)?.[1]) joined.at(-1)[1] = Math.max(stop, joined.at(-1)[1]);
    else joined.push([first, stop]);
  }
  return joined;
}

const clipped = (spans, first, stop) => spans.map((span) => [Math.max(span[0], first), Math.min(span[1], stop)]).filter((span) => span[0] < span[1]);

/** Subtract one list of spans of frames from another. */
export const less = (spans, others) => others.reduce((rest, [first, stop]) => [...clipped(rest, 0, first), ...clipped(rest, stop, Infinity)], spans);

/** The annotated events and reviewed spans that lie from one frame up to another. */
function part({ events, spans, started_from }, first, stop) {
  return { events: events.filter((event) => first <= event.frame && event.frame < stop), spans: clipped(spans, first, stop), started_from };
}

/** The events and notes removed and added between two states of the annotations, and the frames whose review changes. */
function steps({ before, after }) {
  const [removed, added] = [without(before.events, after.events), without(after.events, before.events)];
  const [dropped, noted] = [[before, after], [after, before]].map(([one, other]) => without(one.points ?? [], other.points ?? [], noteText));
  return { removed, added, dropped, noted, opened: less(after.spans, before.spans), closed: less(before.spans, after.spans) };
}

const isNothing = (change) => Object.values(steps(change)).every((each) => !each.length);

/** The edit from one state of the annotations to another, which differ only from `first` up to `stop`. Null if equal. */
export function difference(old, changed, first, stop, { dropped = [], noted = [] } = {}) {
  const change = { first, stop, before: { ...part(old, first, stop), points: dropped }, after: { ...part(changed, first, stop), points: noted } };
  return isNothing(change) ? null : change;
}

/** The inverse of an edit of the annotations. An edit may also name its `subject`, and the suggestions it has `judged`. */
export function reverse({ first, stop, before, after, subject, ...rest }) {
  return { first, stop, before: after, after: before, subject: subject?.toReversed(), ...rest };
}

export function apply(state, change) {
  const [{ removed, added, dropped, noted, opened, closed }, { before, after }] = [steps(change), change];
  const events = [...without(state.events, [...removed, ...added], keyOf), ...added].sort(inOrder);
  const spans = less(join([...state.spans, ...opened]), closed);
  const system = state.started_from === before.started_from ? after.started_from : (state.started_from ?? after.started_from);
  const points = [...without(state.points, [...dropped, ...noted], noteText), ...noted];
  return { events, spans, points, started_from: events.length || spans.length ? system : undefined };
}

/** The events that another tab or program has put into an edit's frames since the edit was made. */
const foreign = (state, { first, stop, before }) => without(part(state, first, stop).events, before.events);

/** The frames at which an edit conflicts with another tab's or program's edit of the same event. */
function contested(state, change) {
  const [{ removed, added, opened, closed }, theirs] = [steps(change), foreign(state, change)];
  const isInPlace = (event) => added.some((ours) => keyOf(ours) === keyOf(event)) || covers(closed, event.frame);
  const gone = without(removed, state.events).map((event) => event.frame);
  const judged = (change.judged ?? []).filter((frame) => covers(opened, frame) && covers(state.spans, frame));
  const differing = [...without(added, state.events), ...without(theirs, added).filter((event) => covers(opened, event.frame) || gone.length)];
  const blocked = without(theirs, added).filter(isInPlace);
  return [...(differing.length ? [...gone, ...judged] : []), ...blocked.map((event) => event.frame)];
}

/** Whether an edit can be applied to the annotations without losing what another tab has changed meanwhile. */
export const fits = (state, change) => !contested(state, change).length;

/** Resolve a conflicting edit of the annotations in its own favour: the other tab's versions of its events are removed. */
export function overrule(state, change) {
  const [frames, theirs] = [contested(state, change), foreign(state, change)];
  const origins = [...frames, ...without(change.before.events, state.events).map((event) => event.frame)];
  const originOf = ({ frame }) => origins.reduce((one, other) => (Math.abs(other - frame) < Math.abs(one - frame) ? other : one));
  const rivals = frames.length ? theirs.filter((event) => frames.includes(originOf(event))) : [];
  return difference(state, apply({ ...state, events: without(state.events, rivals) }, change), change.first, change.stop, steps(change));
}

/** Whether some edits, applied one after the other, would leave the annotations as they are. */
export const areMade = (state, changes) => isNothing({ before: state, after: changes.reduce(apply, state) });
