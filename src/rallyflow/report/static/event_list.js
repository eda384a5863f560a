// A lane's events as a list, a page at a time.

import { formatTime } from "clock";
import { Pager, element } from "dom";
import { describe, symbol } from "timeline";

export class EventList {
  events = [];
  selected = null;

  constructor(root, size, onPick) {
    const rows = element("div", { className: "rows" });
    const row = (event) => {
      const sure = typeof event.confidence === "number" ? `${Math.round(100 * event.confidence)}%` : "";
      const cells = [symbol(event), element("time", {}, formatTime(event.time)), element("span", {}, describe(event))];
      cells.push(element("small", { title: "How sure the system is" }, sure));
      const state = { title: `frame ${event.frame}`, ariaCurrent: event === this.selected };
      return element("button", { type: "button", onclick: () => onPick(event), ...state }, ...cells);
    };
    this.pager = new Pager(size, (first, stop) => {
      const focused = [...rows.children].indexOf(document.activeElement);
      rows.replaceChildren(...this.events.slice(first, stop).map(row));
      rows.children[focused]?.focus({ preventScroll: true });
    });
    root.append(rows, this.pager.element);
  }

  /** Show a list of hits and bounces, at the page of the selected one if it is among them. */
  show(events, selected = null) {
    Object.assign(this, { events, selected });
    this.pager.count = events.length;
    const index = events.indexOf(selected);
    if (index < 0) this.pager.show();
    else this.pager.reveal(index);
  }
}
