// A clip's match: the filter chooses plays, every figure is of those, and each leads to its own in the video.

import { element } from "dom";
import { Landings } from "landings";
import { connectRun } from "match_run";
import { Playlist } from "playlist";
import { capitalise } from "scoreboard";
import { connectSending } from "send";
import { LENGTH_ROWS, MATCH_ROWS, endingRows, showRows, strokeRows } from "side_by_side";
import { units } from "units";

const OF_LAST_SHOT = ["player", "stroke", "ending"];
const WORDS = { set: "set ", winner: "won by ", server: "served by " };

/** Connect a clip's match to its video. `onShot` is given the time of a shot that is picked. */
export function connectMatch(card, clip, player, onShot) {
  const { match } = clip;
  const section = (name) => card.querySelector(`[data-section=${name}]`);
  const playlist = new Playlist(card.querySelector(".playlist"), match, player, onShot);
  const [selects, clear] = [[...card.querySelectorAll(".filters select")], card.querySelector(".filters [name=clear]")];
  const everything = match.plays.some((play) => play.point) ? "All points" : "All rallies";
  const landings = new Landings(section("landings"), match, pick);
  const markRun = connectRun(section("run"), match, pick);
  const wanted = () => selects.filter((select) => select.value);
  const filtered = () => match.plays.filter((play) => wanted().every(({ name, value }) => play.tags[name]?.includes(value)));

  function pick(title, plays, play = plays[0], shot = undefined) {
    playlist.choose(title, plays);
    playlist.play(play, shot);
  }

  function showFigures(kind) {
    const [plays, set] = [filtered(), Number(selects.find(({ name }) => name === "set").value)];
    const isWholeSets = wanted().every(({ name }) => name === "set");
    const distances = isWholeSets ? match.distances.map((team) => team.filter(([own]) => !set || own === set).map(([, metres]) => metres)) : null;
    const how = { plays, teams: match.teams, onPick: pick };
    showRows(section("figures"), MATCH_ROWS, how);
    showRows(section("lengths"), LENGTH_ROWS, { ...how, isOneScale: true });
    showRows(section("endings"), endingRows(plays), { ...how, isOneScale: true });
    showRows(section("strokes"), strokeRows(distances), how);
    landings.show(plays, kind);
    section("nothing").hidden = plays.length > 0;
  }

  function filter(kind) {
    const words = wanted().map(({ name, value }) => (WORDS[name] ?? "") + value);
    for (const select of selects) select.classList.toggle("chosen", Boolean(select.value));
    clear.disabled = !words.length;
    showFigures(kind);
    playlist.choose(capitalise(words.join(", ")) || everything, filtered());
  }

  for (const select of selects) {
    const values = [...new Set(match.plays.flatMap((play) => play.tags[select.name] ?? []))].sort(new Intl.Collator("en", { numeric: true }).compare);
    select.append(...values.map((value) => element("option", { value }, select.name === "set" ? `Set ${value}` : value)));
    select.closest("label").hidden = values.length < (select.name === "stake" ? 1 : 2);
    select.onchange = () => {
      filter(select.value && OF_LAST_SHOT.includes(select.name) ? "last shots" : undefined);
      if (playlist.plays.length) playlist.reel?.show(playlist.plays[0]);
    };
  }
  clear.onclick = () => {
    for (const select of selects) select.value = "";
    filter();
  };
  const unitButtons = [...card.querySelectorAll(".units button")];
  const markUnits = () => unitButtons.forEach((each) => (each.ariaPressed = each.value === units.name));
  for (const each of unitButtons) each.onclick = () => units.choose(each.value);
  units.addEventListener("change", () => (markUnits(), showFigures(), playlist.choose(playlist.title, playlist.plays)));
  playlist.addEventListener("change", () => markRun(playlist.plays, playlist.current));
  connectSending(playlist, clip);
  markUnits();
  filter();
  playlist.reel?.show(match.plays[0]);
}
