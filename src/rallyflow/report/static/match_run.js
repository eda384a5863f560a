// The run of the match: the lead in points after each one, and under it the games with their breaks.

import { element, svg } from "dom";

const LEAST_POINTS = 8;

/**
 * Draw the run of the match. Returns the function that dims all but some plays, and marks the one at hand. `onPick` is
 * given a title, plays and one of them.
 */
export function connectRun(section, { plays, teams }, onPick) {
  const points = plays.filter((play) => play.point);
  section.hidden = points.length < LEAST_POINTS;
  let lead = 0;
  const leads = points.map(({ winner }) => (lead += [1, -1][winner] ?? 0));
  const [top, bottom] = [Math.max(...leads, 2), Math.max(-Math.min(...leads), 2)];
  const bars = points.map((play, index) => {
    const [height, ahead] = [Math.abs(leads[index]), Number(leads[index] < 0)];
    const box = { x: index + 0.08, width: 0.84, y: ahead ? 0 : -height || -0.1, height: height || 0.2, class: height ? `team${ahead}` : "" };
    return svg("rect", box, svg("title", {}, `${play.name}. ${play.summary}. ${height ? `${teams[ahead]} leads by ${height}` : "Level"}`));
  });
  const [chart, marker] = [section.querySelector("svg"), svg("rect", { class: "now", y: -top, width: 1, height: top + bottom })];
  chart.setAttribute("viewBox", `0 ${-top} ${points.length} ${top + bottom}`);
  chart.append(marker, ...bars);
  chart.onclick = ({ clientX }) => {
    const { x, width } = chart.getBoundingClientRect();
    onPick("All points", points, points[Math.min(Math.floor((points.length * (clientX - x)) / width), points.length - 1)]);
  };
  section.querySelectorAll(".lead").forEach((label, team) => {
    const most = Math.max(...leads.map((each) => (team ? -each : each)));
    label.textContent = most > 0 ? `${teams[team]} ahead, by up to ${most} point${most > 1 ? "s" : ""}` : "";
  });

  const games = [...Map.groupBy(points, ({ set, game }) => `${set} ${game}`).values()].filter(([first]) => first.before);
  const grown = (made, count) => (made.style.flex = `${count} 1 0`) && made;
  section.querySelector(".games").append(...games.map((own) => grown(gameButton(own, teams, onPick), own.length)));
  const sets = [...Map.groupBy(games.flat(), ({ set }) => set)];
  section.querySelector(".sets").append(...sets.map(([set, own]) => grown(element("span", {}, `Set ${set}`), own.length)));

  return (chosen, current) => {
    const lit = new Set(chosen);
    bars.forEach((bar, index) => bar.classList.toggle("dim", !lit.has(points[index])));
    marker.setAttribute("x", points.includes(current) ? points.indexOf(current) : -9);
  };
}

function gameButton(own, teams, onPick) {
  const [{ set, game, server }, { winner, before, after, stakes }] = [own[0], own.at(-1)];
  const isOver = `${before.games}` !== `${after.games}`;
  const isBreak = isOver && winner !== server && stakes.includes("break point");
  const title = `Set ${set}, game ${game}`;
  const result = isOver ? `: ${teams[winner]} ${isBreak ? "breaks" : "wins it"}` : "";
  const state = { className: isOver ? `team${winner}${isBreak ? " break" : ""}` : "", title: title + result, ariaLabel: title + result };
  return element("button", { type: "button", onclick: () => onPick(title, own), ...state });
}
