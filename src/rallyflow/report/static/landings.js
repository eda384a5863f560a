// Where each team's shots landed, on the half of the court that they aimed at, and where they stood.

import { element, svg } from "dom";
import { nearestDot } from "maps";
import { capitalise } from "scoreboard";
import { formatSpeed } from "units";

// Metres that a map reaches to each side, and beyond the net. A ball further out is drawn at the edge.
const [REACH_X, REACH_Y, SERVES_REACH_Y] = [6.9, 14.4, 9];
// Metres that the map of where a player stood reaches to each side, and behind their side of the net.
const [ASIDE, BEHIND] = [8.5, 18];
const AIMS = ["wide", "body", "T", "cross-court", "middle", "down the line"];
const KINDS = {
  serves: (shot) => shot.stroke === "serve",
  returns: (shot) => shot.role === "return",
  "rally shots": (shot) => shot.stroke !== "serve" && shot.role !== "return",
  "last shots": (shot, play) => play.point && shot === play.shots.at(-1),
};

const isMiss = ({ outcome }) => outcome === "out" || outcome === "net";

export class Landings {
  kind = null;

  /** Set up the maps of where shots landed. `onPick` is given a title and points, and for a dot also its point and its shot. */
  constructor(section, match, onPick) {
    Object.assign(this, { section, match, onPick, tabs: [...section.querySelectorAll(".tabs button")] });
    const isThere = (kind) => match.plays.some((play) => play.shots.some((shot) => shot.place && KINDS[kind](shot, play)));
    for (const tab of this.tabs) {
      tab.hidden = tab.value in KINDS ? !isThere(tab.value) : !match.squares.flat().length;
      tab.onclick = () => this.show(this.plays, tab.value);
    }
    this.kind = this.tabs.find((tab) => !tab.hidden)?.value;
    section.hidden = !this.kind;
  }

  show(plays, kind) {
    if (!this.kind) return;
    Object.assign(this, { plays, kind: this.tabs.some((tab) => tab.value === kind && !tab.hidden) ? kind : this.kind });
    for (const tab of this.tabs) tab.ariaPressed = tab.value === this.kind;
    this.section.classList.toggle("of-positions", !(this.kind in KINDS));
    this.section.querySelectorAll("figure").forEach((figure, team) => (this.kind in KINDS ? this.#showShots(figure, team) : this.#showSquares(figure, team)));
  }

  #showShots(figure, team) {
    const own = this.plays.flatMap((play) => play.shots.filter((shot) => shot.team === team && KINDS[this.kind](shot, play)).map((shot) => ({ play, shot })));
    const [landed, title] = [own.filter(({ shot }) => shot.place), `${this.match.teams[team]}: ${this.kind}`];
    const playsOf = (items) => [...new Set(items.map(({ play }) => play))];
    const reach = this.kind === "serves" ? SERVES_REACH_Y : REACH_Y;
    const dots = landed.map(({ play, shot }) => {
      const [x, y] = [Math.min(Math.max(shot.place[0], -REACH_X), REACH_X), Math.min(shot.place[1], reach)];
      const words = [play.name, shot.role === "rally" ? shot.stroke : (shot.role ?? shot.stroke), shot.kmh && formatSpeed(shot.kmh), shot.outcome];
      const mark = isMiss(shot) ? svg("path", { d: "M-.17-.17l.34 .34m0-.34l-.34 .34" }) : svg("circle", { r: landed.length > 150 ? 0.15 : 0.22 });
      const kind = isMiss(shot) ? "miss" : play.winner === 1 - team ? "lost" : "won";
      return svg("g", { class: kind, transform: `translate(${x} ${-y})` }, svg("title", {}, words.filter(Boolean).join(", ")), mark);
    });
    const map = this.#draw(figure, REACH_X, [-reach, 0], dots);
    map.onclick = (click) => {
      const index = nearestDot(map, dots, click, dots.indexOf(this.section.querySelector(".selected")));
      if (index < 0) return;
      this.section.querySelector(".selected")?.classList.remove("selected");
      dots[index].classList.add("selected");
      this.onPick(title, playsOf(own), landed[index].play, landed[index].shot);
    };
    const groups = Map.groupBy(own, ({ shot }) => (isMiss(shot) ? shot.outcome : shot.aim));
    const rows = [...AIMS, "out", "net"].filter((aim) => groups.has(aim)).map((aim) => {
      const [items, name] = [groups.get(aim), aim === "net" ? "into the net" : aim];
      const decided = AIMS.includes(aim) ? items.filter(({ play }) => play.winner !== undefined) : [];
      const wins = decided.length ? `${Math.round((100 * decided.filter(({ play }) => play.winner === team).length) / decided.length)}% won` : "";
      const cells = [element("span", {}, capitalise(name)), element("small", {}, wins), element("b", {}, items.length)];
      return element("button", { type: "button", onclick: () => this.onPick(`${title}, ${name}`, playsOf(items)) }, ...cells);
    });
    figure.querySelector(".aims").replaceChildren(...rows);
  }

  #showSquares(figure, team) {
    const most = Math.max(...this.match.squares[team].map(([, , share]) => share));
    const squares = this.match.squares[team].map(([x, y, share]) =>
      svg("rect", { x, y: -y - 1, width: 1, height: 1, opacity: 0.15 + (0.85 * share) / most }, svg("title", {}, `${Math.round(100 * share)}% of the time`)),
    );
    this.#draw(figure, ASIDE, [0, BEHIND], squares).onclick = null;
    figure.querySelector(".aims").replaceChildren();
  }

  /** Draw a map of the court that reaches `aside` metres to each side, and from `top` to `bottom` along it. */
  #draw(figure, aside, [top, bottom], marks) {
    const map = figure.querySelector("svg");
    map.setAttribute("viewBox", [-aside - 0.4, top - 0.5, 2 * aside + 0.8, bottom - top + 1].join(" "));
    map.querySelector(".marks").replaceChildren(...marks);
    return map;
  }
}
