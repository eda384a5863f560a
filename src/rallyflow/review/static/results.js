// The button that runs the workflow, and the scores that it gives, on a page that has their card.

import { element } from "dom";
import { ask, notify, wait } from "./server.js";

const POLL_MS = 120;
const DOING = { scores: "Scoring…", report: "Updating the shots and the report…" };

export class Results extends EventTarget {
  #scored = null;
  #isFollowing = false;
  #checks = 0;

  /** Set up the panel of detectors' scores, a clip's beside the study's. Emits "finished" when a workflow run has ended. */
  constructor(clip = "") {
    super();
    Object.assign(this, { clip, card: document.getElementById("scores"), status: document.getElementById("running") });
    // Where there is this button, the scores are shown only after a run, and when they are asked for.
    this.opener = document.querySelector("button[name=scores]");
    this.#follow();
  }

  toggle(isShown = this.card.hidden) {
    this.card.hidden = !isShown;
    if (this.opener) this.opener.ariaPressed = isShown;
  }

  async update() {
    try {
      await ask("/run", "POST");
      notify("run", null);
      this.#follow();
    } catch (error) {
      notify("run", error.message, { failed: true });
    }
  }

  /** Ask the server which corrections the results lack, and show that, unless the workflow is running. */
  async check() {
    const asked = ++this.#checks;
    const answer = await ask("/outdated").catch(() => null);
    if (!answer || asked !== this.#checks) return;
    if (answer.areScoresOld) this.#outdateScores();
    if (this.#isFollowing) return;
    const lacking = this.clip ? answer.lacking[this.clip] : null;
    const text = lacking ? `Out of date: new ${lacking}` : answer.sentence ? "Results are out of date" : "Results are up to date";
    Object.assign(this.status, { textContent: text, title: answer.sentence ?? "", className: answer.sentence ? "old" : "" });
  }

  #outdateScores() {
    if (!this.card) return;
    if (this.opener && !this.card.classList.contains("old")) this.toggle(false);
    this.card.classList.add("old");
    this.card.querySelector("h3")?.replaceChildren("Scores, before your latest changes");
  }

  async #follow() {
    if (this.#isFollowing) return;
    this.#isFollowing = true;
    let [run, wasRunning] = [null, false];
    try {
      do {
        await wait(run ? POLL_MS : 0);
        run = await ask("/run");
        wasRunning ||= Boolean(run.stage);
        if (run.stage) Object.assign(this.status, { textContent: `${DOING[run.stage]} ${run.progress}`, className: "" });
        if (this.card && run.scored !== this.#scored && run.scored === run.asked) await this.#showScores(run.scored);
      } while (run.stage);
      if (wasRunning) this.#conclude(run.failure);
    } catch (error) {
      this.status.textContent = "";
      notify("run", error.message, { failed: true });
    }
    this.#isFollowing = false;
    this.check();
  }

  /** Show how a workflow run ended. Under --keep-going, one that failed may have made this clip's results all the same. */
  #conclude(failure) {
    if (failure.length) notify("run", `The run failed. ${failure.join(" ")}`, { failed: true });
    this.dispatchEvent(new CustomEvent("finished", { detail: { hasFailed: failure.length > 0 } }));
  }

  async #showScores(run) {
    const { rows, areOld } = await ask(`/scores?${new URLSearchParams({ clip: this.clip })}`);
    const [own, all] = ["clip", "all"].map((group) => rows.filter((row) => row.group_by === group));
    const isOnlyClip = all.every((row, index) => ["tp", "fp", "fn"].every((count) => row[count] === own[index]?.[count]));
    const favoured = new Set(rows.filter((row) => row.clips_started_from).map((row) => row.system));
    const notes = ["F1 is 1 when no event is missed and none is false. Only what was reviewed is scored."];
    if (favoured.size) notes.push(`The annotations were started from ${[...favoured].join(" and ")}, and favour it.`);
    const tables = [own.length ? table("This clip", own) : "", isOnlyClip ? "" : table("All clips", all)];
    this.card.replaceChildren(element("h3", {}, "Scores"), ...tables, element("p", { className: "aside" }, notes.join(" ")));
    this.card.classList.remove("old");
    if (areOld) this.#outdateScores();
    if (this.opener) this.opener.disabled = !rows.length;
    this.toggle(rows.length > 0 && (this.#scored !== null || !this.opener));
    this.card.dataset.run = this.#scored = run;
  }
}

function table(title, rows) {
  const line = (tag, ...cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const systems = [...Map.groupBy(rows, (row) => row.system)].map(([system, own]) => {
    const f1 = (label) => own.filter((row) => row.label === label).map((row) => (row.tp + row.fp + row.fn ? row.f1.toFixed(2) : "–"));
    const sum = (count) => own.reduce((total, row) => total + row[count], 0);
    return line("td", system, f1("bounce"), f1("hit"), sum("fn"), sum("fp"));
  });
  return element("table", {}, line("th", title, "bounce F1", "hit F1", "missed", "false"), ...systems);
}
