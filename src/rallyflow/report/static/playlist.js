// The chosen plays beside the video: their list, the shots of the one at hand, and playing them in turn.

import { formatTime } from "clock";
import { element } from "dom";
import { Reel, SWING_S } from "reel";
import { Scoreboard, reveal, scoreOf, shotButtons, teamDot } from "scoreboard";

/** The report's list of the filtered points and rallies. It emits "change" when another becomes the current one. */
export class Playlist extends EventTarget {
  plays = [];
  title = "";
  current = null;
  #rows = new Map();

  /** Set up the list of points. Without a video `player` it plays nothing. `onShot` is given the time of a picked shot. */
  constructor(root, match, player, onShot) {
    super();
    Object.assign(this, { root, match, player, onShot, reel: player && new Reel(player) });
    this.part("earlier").onclick = () => this.#move(-1);
    this.part("later").onclick = () => this.#move(1);
    if (!player) return;
    new Scoreboard(player).show(match);
    this.reel.addEventListener("change", () => this.#select(this.reel.current));
    this.reel.addEventListener("end", () => this.#move(1) || player.video.pause());
    this.reel.load(match.plays);
  }

  part = (name) => this.root.querySelector(`[data-part=${name}]`);

  /** Fill the playlist with points and rallies, which are in order of time. */
  choose(title, plays) {
    Object.assign(this, { title, plays });
    const row = (play) => {
      const score = play.before ? [play.before.games, play.before.points].map(scoreOf) : [element("b", {}, play.name)];
      const cells = [teamDot(play.winner), ...score, element("span", {}, play.summary)];
      cells.push(...(play.stakes ?? []).slice(0, 1).map((stake) => element("em", {}, stake)), element("time", {}, formatTime(play.start, 0)));
      return element("button", { type: "button", title: play.name, onclick: () => this.play(play) }, ...cells);
    };
    this.#rows = new Map(plays.map((play) => [play, row(play)]));
    const sets = new Set(this.match.plays.map((play) => play.set).filter(Boolean));
    const heading = (play, index) => (sets.size > 1 && play.set !== plays[index - 1]?.set ? [element("h4", {}, `Set ${play.set}`)] : []);
    this.part("rows").replaceChildren(...plays.flatMap((play, index) => [...heading(play, index), this.#rows.get(play)]));
    this.part("rows").scrollTop = 0;
    this.#select(this.current);
  }

  /** Play a point from its start, or from just before one of its shots, and then those that follow it in the list. */
  play(play, shot) {
    this.reel?.play(play, shot && Math.max(shot.time - SWING_S, play.stretches[0][0]));
    this.#select(play);
    this.player?.root.firstElementChild.scrollIntoView({ block: "nearest" });
  }

  /** Go to the next point of the playlist or the one before. Returns whether there was one in that direction. */
  #move(direction) {
    const time = this.current?.start ?? this.player?.time ?? -Infinity;
    const play = direction > 0 ? this.plays.find(({ start }) => start > time) : this.plays.findLast(({ start }) => start < time);
    if (play) this.reel?.play(play);
    if (play) this.#select(play);
    return Boolean(play);
  }

  #select(play) {
    this.#rows.get(this.current)?.removeAttribute("aria-current");
    this.#rows.get((this.current = play))?.setAttribute("aria-current", true);
    reveal(this.#rows.get(play));
    const place = this.plays.indexOf(play) + 1;
    this.part("title").replaceChildren(element("b", {}, this.title), ` · ${place ? `${place} of ` : ""}${this.plays.length}`);
    this.part("shots").replaceChildren(...(play ? shotButtons(play, (shot) => this.onShot(shot.time)) : []));
    this.dispatchEvent(new Event("change"));
  }
}
