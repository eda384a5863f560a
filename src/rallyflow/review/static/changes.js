// A change to a clip's annotations: what a stretch of frames held before, and what it holds after.
// Each can be undone, and can be made again on a file that someone else has changed in other frames.
// Annotations are never altered in place. Their `spans` are pairs of a first frame and the frame after the last.

import { lowerBound } from "clock";

const FIELDS = ["frame", "label", "player", "stroke", "tag"];

export const inOrder = (first, second) => first.frame - second.frame || first.label.localeCompare(second.label);

export function covers(spans, frame) {
  return spans[lowerBound(spans, frame + 1, (span) => span[1])]?.[0] <= frame;
}

/** The spans in order, with those that touch joined. */
export function join(spans) {
  const joined = [];
  for (const [first, stop] of spans.toSorted((one, other) => one[0] - other[0])) {
    if (first <= joined.at(-1)?.[1]) joined.at(-1)[1] = Math.max(stop, joined.at(-1)[1]);
    else joined.push([first, stop]);
  }
  return joined;
}

/** The events and spans from one frame up to another. */
function part({ events, spans }, first, stop) {
  const clipped = spans.map((span) => [Math.max(span[0], first), Math.min(span[1], stop)]);
  return {
    events: events.filter((event) => first <= event.frame && event.frame < stop),
    spans: clipped.filter((span) => span[0] < span[1]),
  };
}

function isSame(one, other) {
  const text = ({ events, spans }) => JSON.stringify([events.toSorted(inOrder).map((event) => FIELDS.map((name) => event[name])), spans]);
  return text(one) === text(other);
}

/** The change from one state to another, which differ only from `first` up to `stop`. Null where they do not. */
export function difference(old, changed, first, stop) {
  const [before, after] = [old, changed].map((state) => ({ ...part(state, first, stop), started_from: state.started_from }));
  return isSame(before, after) ? null : { first, stop, before, after };
}

export const reverse = (change) => ({ ...change, before: change.after, after: change.before });

/** Whether the frames of a change still hold what they did when it was made. */
export const fits = (state, { first, stop, before }) => isSame(part(state, first, stop), before);

export function apply(state, { first, stop, before, after }) {
  const parts = [part(state, 0, first), after, part(state, stop, Infinity)];
  const [events, spans] = [parts.flatMap((each) => each.events), join(parts.flatMap((each) => each.spans))];
  const system = state.started_from === before.started_from ? after.started_from : (state.started_from ?? after.started_from);
  return { events, spans, started_from: events.length || spans.length ? system : undefined };
}

/** Whether these changes, one after the other, would leave a state as it is. */
export const areMade = (state, changes) => isSame(changes.reduce(apply, state), state);
