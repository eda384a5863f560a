// The sheet's `court` cell. As with events, the browser keeps a change until the server has confirmed it.

import { STUDY, ask, notify, showSaving, wait } from "./server.js";

const RETRY_MS = 1500;
const KEPT = "The court is not saved yet. It is kept in this browser, and will be saved as soon as it can be.";

/** A clip's `court` cell in clips.tsv. Emits "saved" when a change is written, and "refused" when it is not. */
export class CourtCell extends EventTarget {
  /** A clip's `court` cell as it was last read from clips.tsv, and as it is to be saved. */
  seen = null;
  wanted = null;
  #earlier = [];
  #work = null;
  #key;

  constructor(clip) {
    super();
    this.#key = `${STUDY} court ${clip}`;
    if (!localStorage[this.#key]) return;
    Object.assign(this, JSON.parse(localStorage[this.#key]));
    notify("recovered", "Changes that had not been saved were recovered from this browser.");
    this.save();
  }

  get isSaved() {
    return this.seen === this.wanted;
  }

  /** Adopt the `court` cell that clips.tsv has, unless an unsaved change is waiting. */
  adopt(cell) {
    if (this.isSaved) this.seen = this.wanted = cell;
  }

  set(cell) {
    if (cell === this.wanted) return;
    this.#earlier.push(this.wanted);
    this.wanted = cell;
    this.save();
  }

  undo() {
    if (!this.#earlier.length) return;
    this.wanted = this.#earlier.pop();
    this.save();
  }

  /** Save the changed `court` cell to clips.tsv. Resolves when no change is waiting any more. */
  save() {
    this.#remember("saving");
    return (this.#work ??= this.#save().finally(() => (this.#work = null)));
  }

  async #save() {
    while (!this.isSaved) {
      const { seen, wanted: cell } = this;
      try {
        await ask("court", "PUT", { seen, cell });
        this.seen = cell;
        this.#remember("saving");
      } catch (error) {
        if (error.status && error.status !== 403) return this.#giveUp(error);
        notify("court", `${KEPT} ${error.message}`, { failed: true, choices: {} });
        this.#remember("unsaved");
        await wait(RETRY_MS);
      }
    }
    notify("court", null);
    this.#remember("saved");
    this.dispatchEvent(new Event("saved"));
  }

  #giveUp({ status, message }) {
    notify("court", status === 412 ? "The court was changed in another tab or program. These are its corners now." : message, { failed: true });
    this.wanted = this.seen;
    this.#remember("saved");
    this.dispatchEvent(new Event("refused"));
  }

  #remember(state) {
    if (this.isSaved) localStorage.removeItem(this.#key);
    else localStorage[this.#key] = JSON.stringify({ seen: this.seen, wanted: this.wanted });
    showSaving("court", this.isSaved ? "saved" : state);
  }
}
