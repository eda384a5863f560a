// The score on the picture, and a play in words. Every score comes from the server's rules: none is worked out here.

import { lowerBound } from "clock";
import { element } from "dom";
import { formatSpeed } from "units";

const CALLS = { out: "out", net: "net", let: "let", "too close": "close" };

export const columnsOf = ({ sets, games, points }) => [...sets, games, points].filter(Boolean);

/** An element with a tennis score in games or points, such as 30–15, each number in its team's colour. */
export const scoreOf = ([one, other]) => element("b", { className: "score" }, element("span", { className: "team0" }, one), "–", element("span", { className: "team1" }, other));

export const capitalise = (text) => text.replace(/^./, (letter) => letter.toUpperCase());

/** The last of some points and rallies whose video has begun by a given time. */
export const latestPlay = (plays, time) => plays[lowerBound(plays, time + 1e-3, (play) => play.stretches[0][0]) - 1];

/** A dot element in a team's colour; a hollow one for no team. */
export const teamDot = (team) => element("i", { className: `team${team ?? ""}` });

/** A scoreboard in a corner of the video, which shows the score of the frame on the screen. */
export class Scoreboard {
  match = null;
  #shown = null;

  constructor(player) {
    this.player = player;
    this.root = element("div", { className: "board" });
    player.root.querySelector(".overlay").after(this.root);
    player.addEventListener("frame", () => this.show());
  }

  show(match = this.match) {
    this.match = match;
    const { time } = this.player;
    const play = match && (latestPlay(match.plays, time + 0.03) ?? match.plays[0]);
    const board = play && (time > play.end ? play.after : play.before);
    if (board === this.#shown) return;
    this.#shown = board;
    if (!board) return this.root.replaceChildren();
    const rows = match.teams.map((name, team) => {
      const cells = columnsOf(board).map((column) => element("td", { className: column === board.points ? "points" : "" }, column[team]));
      return element("tr", { className: `team${team}` }, element("th", { className: board.server === team ? "serving" : "" }, name), ...cells);
    });
    const stakes = board === play.before && play.stakes.length ? element("p", {}, play.stakes.join(", ")) : "";
    this.root.replaceChildren(element("table", {}, ...rows), stakes);
  }
}

/** A button for each shot of a point or rally. `onPick` is given the shot that is clicked. */
export function shotButtons(play, onPick) {
  return play.shots.map((shot) => {
    const name = shot.stroke === "serve" ? (shot.role?.replace("first", "1st").replace("second", "2nd") ?? "serve") : (shot.stroke ?? "shot");
    const parts = [teamDot(shot.team), ` ${name} `, element("small", {}, shot.kmh ? formatSpeed(shot.kmh) : "")];
    if (CALLS[shot.outcome]) parts.push(" ", element("b", {}, CALLS[shot.outcome]));
    return element("button", { type: "button", title: `${shot.player ?? "Someone"}, frame ${shot.frame}`, onclick: () => onPick(shot) }, ...parts);
  });
}

/** Scroll a list, and not the page, so that one of its items is in the middle if it was out of sight. */
export function reveal(item) {
  const [own, box] = [item, item?.parentElement].map((each) => each?.getBoundingClientRect());
  if (!item || (own.top >= box.top && own.bottom <= box.bottom && own.left >= box.left && own.right <= box.right)) return;
  item.parentElement.scrollBy(own.x - box.x - (box.width - own.width) / 2, own.y - box.y - (box.height - own.height) / 2);
}
