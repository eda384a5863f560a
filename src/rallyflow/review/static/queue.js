// Which point comes next: those that a correction has made doubtful, and then the least sure, or the next in time.

// The fall in a point's confidence from which it is worth another look.
const FALL = 0.05;
// How sure a point is taken to be whose score does not follow from the one before it.
const AFTER_GAP = 0.5;

export class Queue {
  isLeastSureFirst = true;
  /** The tennis points whose winner the user has given. */
  checked = new Set();
  /** The points that the user has watched, each by a time within it, since a correction decodes all points anew. */
  #seen;
  #doubted = [];
  #trail = [];
  /** Where playing the points in order of time resumes, after a detour to doubtful points. */
  #resumeAfter = null;

  constructor(reel, corrections, key) {
    Object.assign(this, { reel, corrections });
    this.#seen = JSON.parse(sessionStorage[key] ?? "[]");
    addEventListener("pagehide", () => (sessionStorage[key] = JSON.stringify(this.#seen)));
  }

  #playsAt = (moments) => new Set(moments.map((moment) => this.reel.at(moment)).filter(Boolean));

  /** Whether the score jumps before a point, though the user has not stated it there. */
  isAfterGap = (play) => Boolean(play.followsGap) && !this.corrections.notesOn(play).some((note) => note.score);

  #sureness = (play) => Math.min(this.checked.has(play) ? 2 : (play.confidence ?? 1.5), this.isAfterGap(play) ? AFTER_GAP : 2);

  isDoubtful = (play) => this.isAfterGap(play) || (play.isDoubtful && !this.checked.has(play));

  /** The doubtful points that the user has not yet watched, in the order in which they are offered. */
  get toCheck() {
    const [seen, doubted] = [this.#playsAt(this.#seen), this.#playsAt(this.#doubted)];
    const bySureness = (plays) => plays.sort((one, other) => this.#sureness(one) - this.#sureness(other));
    const rest = this.reel.plays.filter((play) => this.isDoubtful(play) && !seen.has(play) && !doubted.has(play));
    return [...bySureness([...doubted].filter((play) => !this.checked.has(play) || this.isAfterGap(play))), ...bySureness(rest)];
  }

  /** Update the review queue with newly decoded points. Returns those, but for the current one, whose winner changed. */
  compare(old) {
    this.checked = this.corrections.checked();
    const earlier = new Map(old.map((play) => [this.reel.at(play.moment), play]));
    const others = old.length ? this.reel.plays.filter((play) => play.point && play !== this.reel.current) : [];
    const hasTurned = (play, was = earlier.get(play)) => !was?.point || (was.winner === was.near) !== (play.winner === play.near);
    const hasFallen = (play, was = earlier.get(play)) => (play.isDoubtful && play.confidence < was.confidence - FALL) || (play.followsGap && !was.followsGap);
    this.#doubted.push(...others.filter((play) => hasTurned(play) || hasFallen(play)).map((play) => play.moment));
    return others.filter((play) => hasTurned(play));
  }

  /** Leave the current point, or the pause at a given time. Returns the next point to review, if there is one. */
  next(time) {
    const { current, plays } = this.reel;
    if (current) {
      this.#seen.push(current.moment);
      this.#trail.push(current.moment);
      this.#doubted = this.#doubted.filter((moment) => this.reel.at(moment) !== current);
    }
    if (this.isLeastSureFirst) return this.toCheck[0];
    const after = this.#resumeAfter ?? current?.start ?? time;
    const doubted = this.#playsAt(this.#doubted);
    const passed = this.toCheck.find((play) => doubted.has(play) && play.start < after);
    this.#resumeAfter = passed ? after : null;
    return passed ?? plays.find((play) => play.start > after);
  }

  previous(time) {
    this.#resumeAfter = null;
    const visited = this.isLeastSureFirst && this.#trail.length && this.reel.at(this.#trail.pop());
    return visited || this.reel.plays.findLast((play) => play.start < (this.reel.current?.start ?? time));
  }

  /** Tell the review queue that the user has moved to another point by themselves. */
  forgetDetour() {
    this.#resumeAfter = null;
  }
}
