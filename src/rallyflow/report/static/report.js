// Connect each card of the report when it is first opened, so that a page of many clips opens at once.

import { connectClip } from "clip_card";
import { button } from "dom";
import { connectMap } from "maps";
import { connectMotion } from "motion_card";
import { IS_SERVED } from "send";
import { WHOLE_FOLDER } from "sources";
import { paginate, stackWhereNarrow } from "tables";

async function connect(card) {
  card.querySelectorAll("[data-paged]").forEach(paginate);
  card.querySelectorAll("table:not(.result table)").forEach(stackWhereNarrow);
  if (card.matches(".clip, .motion")) connectMoments(card, await (card.matches(".clip") ? connectClip : connectMotion)(card));
  card.dataset.ready = "";
}

/** Make every dot of a court map, and every button with a `data-time`, seek the card's video to its moment. */
function connectMoments(card, { player, goTo }) {
  const show = (time) => {
    goTo(time);
    player?.root.firstElementChild.scrollIntoView({ block: "nearest" });
  };
  for (const map of card.querySelectorAll(".court")) connectMap(map, show);
  card.addEventListener("click", ({ target }) => {
    const link = target.closest("button[data-time]");
    if (link) show(Number(link.dataset.time));
    if (link && "play" in link.dataset) player?.play();
  });
  card.addEventListener("toggle", () => card.open || player?.stopAt(player.frame));
}

/** Under rallyflow review, say what has changed since this page was made, whenever the user comes back to it. */
function watchCorrections(notice) {
  let loaded = null;
  async function check() {
    const { sentence, report } = await (await fetch("outdated")).json();
    const isReplaced = report !== (loaded ??= report);
    if (isReplaced) notice.replaceChildren("There is a newer report. ", button("Show it", () => location.reload()));
    else notice.replaceChildren(`Out of date. ${sentence} Press Update results in the editor.`);
    notice.hidden = !isReplaced && !sentence;
  }
  const checkQuietly = () => document.hidden || check().catch(() => {}); // The command may have ended.
  for (const type of ["visibilitychange", "focus"]) addEventListener(type, checkQuietly);
  checkQuietly();
}

if (IS_SERVED) watchCorrections(document.getElementById("outdated"));

for (const card of document.querySelectorAll(".card")) {
  if (card.open === false) card.addEventListener("toggle", () => connect(card), { once: true });
  else connect(card);
}

for (const picture of document.images) {
  const explain = () => picture.replaceWith(`The picture ${picture.getAttribute("src")} is missing. ${WHOLE_FOLDER}`);
  picture.onerror = explain;
  if (picture.complete && !picture.naturalWidth && picture.currentSrc) explain();
}
