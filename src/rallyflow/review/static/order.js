// The order in which events are listed and gone through: by time, or the least sure first.

import { keyOf } from "./changes.js";

const [NO_CONFIDENCE, CHECKED] = [2, 3];

export class Order {
  events = [];
  /** The rank of each event in the order "least sure first", by key. A correction leaves it, so the list keeps its place. */
  #ranks = null;

  get isLeastSureFirst() {
    return this.#ranks !== null;
  }

  toggle() {
    this.#ranks = this.#ranks ? null : new Map();
  }

  /** The hits and bounces in the order in which the user checks them. `events` are given in order of time. */
  arrange(events) {
    const ranks = this.#ranks;
    for (const event of ranks ? events : []) {
      if (!ranks.has(keyOf(event))) ranks.set(keyOf(event), [event.isPending ? (event.confidence ?? NO_CONFIDENCE) : CHECKED, event.frame]);
    }
    const compare = (...pair) => pair.map((event) => ranks.get(keyOf(event))).reduce((one, other) => one[0] - other[0] || one[1] - other[1]);
    this.events = ranks ? events.toSorted(compare) : events;
  }

  /** Give a new or changed event the rank of another in the order of checking. */
  place(event, other) {
    if (event && other) this.#ranks?.set(keyOf(event), this.#ranks.get(keyOf(other)));
  }

  /** The next unchecked hit or bounce after a given one; after the last, the first of all. */
  uncheckedAfter(event) {
    const index = this.events.indexOf(event);
    return [...this.events.slice(index + 1), ...this.events.slice(0, Math.max(index, 0))].find((each) => each.isPending);
  }
}
