// Every change goes to the file at once. Until the server has confirmed it, the browser keeps it too.

import { apply, areMade, fits, overrule } from "./changes.js";
import { STUDY, ask, notify, showSaving } from "./server.js";

const CHECK_MS = 1500;

/**
 * Saves a clip's annotations. Emits "replaced" when anything but `make` changed them, and "saved" when the file has.
 */
export class Saver extends EventTarget {
  /** A clip's annotations as last read from their file, with the unsaved edits applied. */
  annotations = { events: [], spans: [], points: [] };
  #version = null;
  #waiting = [];
  /** How many of the unsaved edits were sent to the server with no answer, so that the file may have them. */
  #sent = 0;
  /** Whether the user must resolve a conflict between their edits and another tab's, before any more are made. */
  isInConflict = false;
  #work = null;
  #prefix;
  #key;

  constructor(clip) {
    super();
    this.#prefix = `${STUDY}/${clip}/`;
    this.#key = this.#prefix + crypto.randomUUID();
  }

  /** Read a clip's annotations, and save any edits that a closed page left unsaved. Returns the server's answer. */
  async open() {
    const file = await ask("annotations");
    const left = Object.keys(localStorage).filter((key) => key.startsWith(this.#prefix));
    for (const { waiting, sent } of left.map((key) => JSON.parse(localStorage[key]))) {
      this.#waiting.push(...waiting.slice(areMade(file.annotations, waiting.slice(0, sent)) ? sent : 0));
    }
    this.#adopt(file);
    if (this.#waiting.length) notify("recovered", "Changes that had not been saved were recovered from this browser.");
    for (const key of left) localStorage.removeItem(key);
    setInterval(() => document.hidden || this.sync(), CHECK_MS);
    this.sync();
    return file;
  }

  get isSaved() {
    return !this.#waiting.length;
  }

  make(change) {
    this.annotations = apply(this.annotations, change);
    this.#waiting.push(change);
    this.#remember();
    this.sync();
  }

  /** Save the unsaved edits, or else check whether the annotations file has changed. Resolves when it is idle. */
  sync() {
    return (this.#work ??= this.#sync().finally(() => (this.#work = null)));
  }

  async #sync() {
    if (this.isInConflict) return;
    try {
      if (this.isSaved || this.#sent) await this.#look();
      while (!this.isSaved && !this.isInConflict) await this.#save();
      notify("saving", null);
    } catch (error) {
      const kept = this.isSaved ? "" : " Your latest changes are kept in this browser, and will be saved as soon as they can be.";
      notify("saving", error.message + kept, { failed: true, choices: {} });
      if (!this.isSaved) showSaving("events", "unsaved");
    }
  }

  async #save() {
    this.#sent = this.#waiting.length;
    this.#remember();
    try {
      const { version, notes } = await ask(`annotations?version=${this.#version}`, "PUT", this.annotations);
      this.#version = version;
      this.#waiting.splice(0, this.#sent);
      this.#sent = 0;
      this.#remember();
      for (const note of notes) notify(note, note);
      this.dispatchEvent(new Event("saved"));
    } catch (error) {
      if (error.status === 422) return this.#dropRefused(error.message);
      if (error.status !== 412) throw error;
      this.#sent = 0;
      await this.#look();
    }
  }

  /** Drop the edits that the server refused as unreadable, since they would hold up all later ones. */
  async #dropRefused(cause) {
    const file = await ask("annotations");
    this.#waiting.splice(0, this.#sent);
    this.#adopt(file);
    notify("refused", `Your latest change was taken back. ${cause}`, { failed: true });
  }

  async #look() {
    const file = await ask(`annotations?unless=${this.#version}`);
    if (!file) return;
    const wasOurs = this.#sent > 0 && areMade(file.annotations, this.#waiting.slice(0, this.#sent));
    if (wasOurs) this.#waiting.splice(0, this.#sent);
    else notify("elsewhere", "The annotations were changed in another tab or program. This page now shows those changes too.");
    this.#adopt(file);
    this.dispatchEvent(new Event("saved"));
  }

  /** Rebase the unsaved edits onto a newly read annotations file. The user decides where both changed one event. */
  #adopt({ annotations, version }) {
    let [merged, clashes] = [annotations, []];
    for (const change of this.#waiting) {
      if (fits(merged, change)) merged = apply(merged, change);
      else clashes.push(change);
    }
    [this.annotations, this.#version, this.#sent] = [merged, version, 0];
    this.isInConflict = clashes.length > 0;
    this.#remember();
    this.dispatchEvent(new Event("replaced"));
    if (this.isInConflict) this.#askWhichCounts(annotations, clashes);
  }

  #askWhichCounts(theirs, clashes) {
    const settle = (keepsOurs) => {
      this.annotations = theirs;
      this.#waiting = this.#waiting.flatMap((change) => {
        const made = fits(this.annotations, change) ? change : keepsOurs && overrule(this.annotations, change);
        if (made) this.annotations = apply(this.annotations, made);
        return made || [];
      });
      this.isInConflict = false;
      this.#remember();
      this.dispatchEvent(new Event("replaced"));
      this.sync();
    };
    const frame = clashes[0].subject?.find(Boolean)?.frame ?? clashes[0].first;
    const sentence = `The event at frame ${frame} was changed both here and in another tab or program. The page shows theirs. Nothing is saved until you choose.`;
    notify("elsewhere", null);
    notify("conflict", sentence, { failed: true, choices: { "Keep theirs": () => settle(false), "Keep mine": () => settle(true) } });
  }

  #remember() {
    if (this.isSaved) localStorage.removeItem(this.#key);
    else localStorage[this.#key] = JSON.stringify({ waiting: this.#waiting, sent: this.#sent });
    showSaving("events", this.isInConflict ? "unsaved" : this.isSaved ? "saved" : "saving");
  }
}
