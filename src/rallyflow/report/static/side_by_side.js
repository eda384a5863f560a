// The two teams' figures, row by row. Each figure is a button that leads to the plays that it counts.

import { element } from "dom";
import { capitalise } from "scoreboard";
import { formatDistance, formatSpeed } from "units";

const LENGTHS = { "Up to 4 shots": [0, 4], "5 to 8 shots": [5, 8], "9 shots or more": [9, Infinity] };
const STROKES = ["serve", "forehand", "backhand", "volley", "smash"];
const GOOD = ["in", "volleyed"];

const sum = (values) => values.reduce((total, value) => total + value, 0);
const NONE = { text: "–", value: 0, plays: [] };

// A measure is given some plays and a team. Its figure has a `text`, a `value` for its bar, and the `plays` behind it.
// One that `isShare` has a value from 0 to 1.
const counted = (countOf) => (plays, team) => {
  const value = sum(plays.map((play) => Number(countOf(play, team))));
  return { text: `${value}`, value, plays: plays.filter((play) => countOf(play, team)) };
};
const count = (...names) => counted((play, team) => sum(names.map((name) => play.counts[team][name] ?? 0)));
const won = (isOfKind) => counted((play, team) => play.winner === team && isOfKind(play));
const share = (part, whole) => (plays, team) => {
  const [{ value, plays: own }, all] = [part(plays, team), whole(plays, team).value];
  return all ? { text: `${Math.round((100 * value) / all)}%`, detail: `${value} of ${all}`, value: value / all, isShare: true, plays: own } : NONE;
};
const shots = (isOfKind) => counted((play, team) => play.shots.filter((shot) => shot.team === team && isOfKind(shot)).length);
const timedShots = (play, team, isOfKind) => play.shots.filter((shot) => shot.team === team && shot.kmh && shot.outcome !== "let" && isOfKind(shot));
const speed = (isOfKind) => (plays, team) => {
  const speeds = plays.flatMap((play) => timedShots(play, team, isOfKind)).map((shot) => shot.kmh);
  const value = sum(speeds) / speeds.length;
  return speeds.length ? { text: formatSpeed(value), value, plays: plays.filter((play) => timedShots(play, team, isOfKind).length) } : NONE;
};
const topSpeed = (isOfKind) => (plays, team) => {
  const [fastest] = plays.flatMap((play) => timedShots(play, team, isOfKind)).sort((one, other) => other.leastKmh - one.leastKmh);
  return speed((shot) => shot === fastest)(plays, team);
};
const isStroke = (stroke) => (shot) => shot.stroke === stroke;
const isCalled = (shot) => [...GOOD, "out", "net"].includes(shot.outcome);

export const MATCH_ROWS = {
  "Points won": count("points_won"),
  Aces: count("aces"),
  "Double faults": count("double_faults"),
  "First serves in": share(count("first_serves_in"), count("first_serves")),
  "First-serve points won": share(count("first_serves_won"), count("first_serves_in")),
  "Second-serve points won": share(count("second_serves_won"), count("second_serves")),
  "Returns in": share(count("first_returns_in", "second_returns_in"), count("first_returns", "second_returns")),
  "Break points won": share(count("break_points_won"), count("break_points")),
  Winners: count("winners"),
  "Unforced errors": count("unforced_errors"),
  "Forced errors": count("forced_errors"),
};

export const LENGTH_ROWS = Object.fromEntries(
  Object.entries(LENGTHS).map(([name, [least, most]]) => [name, won(({ length }) => least <= length && length <= most)]),
);

/** A table row for each way in which one of the given tennis points was won, the commonest first. */
export function endingRows(plays) {
  const ways = [...Map.groupBy(plays.filter((play) => play.how), (play) => play.how)].sort(([, one], [, other]) => other.length - one.length);
  return Object.fromEntries(ways.map(([how]) => [how, won((play) => play.how === how)]));
}

/** The rows on strokes in the table of both players' statistics. `distances` has each team's metres by set, or is null. */
export function strokeRows(distances) {
  const rows = { Shots: shots(() => true), Serves: shots(isStroke("serve")) };
  rows["First serve, mean"] = speed((shot) => shot.stroke === "serve" && shot.role !== "second serve");
  rows["Second serve, mean"] = speed((shot) => shot.role === "second serve");
  rows["Fastest serve"] = topSpeed(isStroke("serve"));
  for (const stroke of STROKES.slice(1)) {
    const called = (shot) => shot.stroke === stroke && isCalled(shot);
    const plural = `${capitalise(stroke)}${stroke === "smash" ? "es" : "s"}`;
    rows[plural] = shots(isStroke(stroke));
    rows[`${plural} in`] = share(shots((shot) => called(shot) && GOOD.includes(shot.outcome)), shots(called));
    if (stroke.endsWith("hand")) rows[`${capitalise(stroke)}, mean`] = speed(isStroke(stroke));
  }
  rows["Other shots, mean"] = speed((shot) => !shot.stroke);
  rows["Distance run"] = (plays, team) => {
    const value = sum(distances?.[team] ?? []);
    return value ? { text: formatDistance(value), value, plays } : NONE;
  };
  return rows;
}

/**
 * Fill a section with the rows that say anything, and hide it if none does. With `isOneScale` the bars of different rows
 * can be compared. `onPick` is given a title and plays.
 */
export function showRows(section, rows, { plays, teams, onPick, isOneScale = false }) {
  const measured = Object.entries(rows).map(([name, measure]) => [name, teams.map((_, team) => measure(plays, team))]);
  const shown = measured.filter(([, figures]) => figures.some(({ value, detail }) => value || detail));
  const most = Math.max(...shown.flatMap(([, figures]) => figures.map(({ value }) => value)));
  const lines = shown.map(([name, figures]) => {
    const full = isOneScale ? most : figures.some(({ isShare }) => isShare) ? 1 : Math.max(...figures.map(({ value }) => value));
    const sides = figures.map(({ text, detail, value, plays: own }, team) => {
      const [bar, title] = [element("span", { className: "bar" }), `${teams[team]}: ${name.toLowerCase()}`];
      bar.style.setProperty("--share", value / full);
      const state = { className: `team${team}`, disabled: !own.length, title, onclick: () => onPick(title, own) };
      return element("button", { type: "button", ...state }, element("b", {}, text), element("small", {}, detail ?? ""), bar);
    });
    return element("div", { className: "duel" }, sides[0], element("span", {}, name), sides[1]);
  });
  section.querySelector(".duels").replaceChildren(...lines);
  section.hidden = !lines.length;
}
