// The words and the states of the buttons, for the event at hand.

import { formatTime } from "clock";
import { LABELS, symbol } from "timeline";
import { control } from "./keys.js";

const CHANGES_EVENT = ["accept", "delete", "move", "swap", "earlier", "later", "tag"];
const CHANGES_CLIP = ["add-hit", "add-bounce", "accept-watched"];

export const strokeButtons = [...document.querySelectorAll("button.stroke")];

const label = (name, text) => (control(name).firstChild.textContent = text);

function lines(event, frame, review) {
  if (!event) return [review.events.length ? "Go to an event with Next." : "Play the video, stop at a contact, and add it."];
  const sure = typeof event.confidence === "number" ? ` ${Math.round(100 * event.confidence)}% sure.` : "";
  const apart = frame - event.frame;
  return [
    `${formatTime(event.time, 2)}, frame ${event.frame}`,
    event.isPending ? `To check.${event.own ? "" : sure}` : "✓ Checked",
    apart ? `The picture is ${Math.abs(apart)} ${Math.abs(apart) > 1 ? "frames" : "frame"} ${apart > 0 ? "later" : "earlier"}.` : "",
    event.isPending && !apart && !review.history.done.length ? "Is this the moment of contact? Accept it, or move it." : "",
  ];
}

export function showEvent(event, frame, review, canChange) {
  const card = document.getElementById("event");
  const name = event ? LABELS[event.label].replace(/^./, (letter) => letter.toUpperCase()) : "No event";
  card.querySelector("h3").replaceChildren(event ? symbol(event) : "", ` ${name}`);
  card.querySelector("p").textContent = lines(event, frame, review).filter(Boolean).join("\n");
  for (const each of CHANGES_EVENT) control(each).disabled = !(event && canChange);
  for (const each of CHANGES_CLIP) control(each).disabled = !canChange;
  for (const each of [...strokeButtons, control("player")]) each.disabled = !(event?.label === "H" && canChange);
  for (const each of strokeButtons) each.ariaPressed = event?.stroke === each.name;
  control("move").disabled ||= event.frame === frame;
  control("reset").disabled = !(review.system && review.saver.annotations.spans.length && canChange);
  control("replay").disabled = !event;
  control("undo").disabled = !(review.history.done.length && canChange);
  control("redo").disabled = !(review.history.undone.length && canChange);
  label("player", event?.hitter ?? "Player: none");
  label("tag", `Tag: ${event?.tag ?? "none"}`);
}

export function showProgress(review) {
  const { events, clock, system, saver } = review;
  const within = ([first, stop]) => Math.max(Math.min(stop, clock.last + 1) - Math.max(first, clock.first), 0);
  const share = saver.annotations.spans.reduce((frames, span) => frames + within(span), 0) / clock.times.length;
  const checked = events.filter((event) => !event.isPending).length;
  const count = checked < events.length ? `${checked} of ${events.length} checked` : checked ? `All ${checked} checked` : "No events yet";
  document.getElementById("progress").textContent = `${count} · ${Math.floor(100 * share)}% of the clip`;
  label("system", `From: ${system?.name ?? "nothing"}`);
}
