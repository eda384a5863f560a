// Play one play after another, and skip the dead time. Whoever goes into a pause by themselves sees it.

import { latestPlay } from "scoreboard";

// Seconds before its hit from which a shot is played.
export const SWING_S = 0.8;
// Seconds by which a play that reaches the video's end stops early, as the last frames may never be reported.
const LAST_S = 0.25;
// Seconds by which the first frame of a stretch may lie before its start.
const NEAR_S = 0.03;

/** Plays points and rallies one after another. Emits "change" when the current one changes, and "end" when one has ended. */
export class Reel extends EventTarget {
  /** The points and rallies that the video plays, in order of time. */
  plays = [];
  current = null;
  isSkipping = true;
  #time = null;

  constructor(player) {
    super();
    this.player = player;
    player.addEventListener("frame", () => this.#follow());
  }

  /** The point or rally that the video shows at a time; null in the pause between two. */
  at(time) {
    const play = latestPlay(this.plays, time + NEAR_S);
    return play && time <= play.stretches.at(-1)[1] + NEAR_S ? play : null;
  }

  /** Seek the video to a point's start, or to a later time in it. A paused video stays paused. */
  show(play, time = play.stretches[0][0]) {
    this.player.seek(this.player.clock.frameAt(time));
    this.#hold(play);
  }

  play(play, time) {
    this.show(play, time);
    this.player.play();
  }

  /** Replace the points and rallies that the video plays, and stay at the same moment. */
  load(plays) {
    const { current, player } = this;
    this.plays = plays;
    const same = current && this.at(current.moment);
    this.#hold(same && this.#holds(same, player.time) ? same : this.at(player.time));
  }

  #holds = ({ stretches }, time) => stretches[0][0] - NEAR_S <= time && time <= stretches.at(-1)[1] + NEAR_S;

  #hold(play) {
    if (play === this.current) return;
    this.current = play;
    this.dispatchEvent(new Event("change"));
  }

  #follow() {
    const [{ time, video, clock }, before, { current }] = [this.player, this.#time, this];
    this.#time = time;
    const isPassed = ([, to]) => before < Math.min(to, clock.end - LAST_S) && Math.min(to, clock.end - LAST_S) <= time;
    const passed = current && this.isSkipping && !video.paused && !video.seeking ? current.stretches.findIndex(isPassed) : -1;
    const next = passed < 0 ? null : current.stretches[passed + 1];
    if (next && next[0] > time) this.player.seek(clock.frameAt(next[0]));
    else if (passed >= 0 && !next) this.dispatchEvent(new Event("end"));
    else if (!(current && this.#holds(current, time))) this.#hold(this.at(time));
  }
}
