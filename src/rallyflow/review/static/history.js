// The changes that can be undone and redone. A tab keeps them when it is loaded again.

import { fits, reverse } from "./changes.js";
import { STUDY } from "./server.js";

const KEPT_STEPS = 100;

export class History {
  constructor(saver, clip) {
    const key = `${STUDY} history ${clip}`;
    [this.done, this.undone] = JSON.parse(sessionStorage[key] ?? "[[], []]");
    this.saver = saver;
    addEventListener("pagehide", () => {
      sessionStorage.removeItem(key); // If the new one is too large, the old one must not stay.
      sessionStorage[key] = JSON.stringify([this.done, this.undone].map((changes) => changes.slice(-KEPT_STEPS)));
    });
  }

  make(change) {
    this.done.push(change);
    this.undone = [];
    this.saver.make(change);
  }

  /** Undo and redo each return the change that they made, or null where its events were changed elsewhere meanwhile. */
  undo = () => this.#takeBack(this.done, this.undone);
  redo = () => this.#takeBack(this.undone, this.done);

  #takeBack(from, to) {
    const change = reverse(from.pop());
    if (!fits(this.saver.annotations, change)) return null;
    to.push(change);
    this.saver.make(change);
    return change;
  }
}
