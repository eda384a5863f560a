// Talking to the server, and telling the user when that fails.

import { button, element } from "dom";

export const STUDY = document.documentElement.dataset.study;
const GONE = "rallyflow review does not answer. Keep this page open, start it again on the same port, and open the address that it prints in another tab.";

/** Request JSON from the editor's server. An error has a sentence as its message, and any HTTP `status`. */
export async function ask(address, method = "GET", content = undefined) {
  let response, answer;
  try {
    response = await fetch(address, { method, headers: { "X-Study": STUDY }, body: JSON.stringify(content) });
    answer = await response.json();
  } catch {
    throw new Error(GONE);
  }
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}

/** Have the server decode the match with given annotations. Only the notes, and the hits with details, are sent. */
export const askMatch = ({ events, points }) => ask("match", "POST", { points, events: events.filter((event) => event.outcome || event.stroke || event.player) });

export const wait = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Close the oldest notice that asks nothing. Returns whether there was one. */
export function dismissNotice() {
  const close = [...document.querySelectorAll("#notices button")].find((each) => each.textContent === "OK");
  close?.click();
  return Boolean(close);
}

const notices = new Map();

/** Show a notice in place of the last one on its subject; with no text, remove that. `choices` are buttons by their text. */
export function notify(subject, sentence, { failed = false, choices = { OK() {} } } = {}) {
  if (notices.get(subject)?.firstChild.data === sentence && notices.get(subject).isConnected) return;
  notices.get(subject)?.remove();
  if (!sentence) return;
  const notice = element("p", { className: failed ? "notice failed" : "notice" }, sentence);
  for (const [text, choose] of Object.entries(choices)) {
    notice.append(button(text, () => (notice.remove(), choose())));
  }
  notices.set(subject, notice);
  document.getElementById("notices").append(notice);
}

const SAVING = { unsaved: "Not saved", saving: "Saving…", saved: "All saved" };
const savingStates = new Map();

/** Report the saving state of one part of the clip, by a key of SAVING. The header shows the worst of all parts. */
export function showSaving(part, state) {
  savingStates.set(part, state);
  const worst = Object.keys(SAVING).find((each) => [...savingStates.values()].includes(each));
  Object.assign(document.getElementById("saving"), { textContent: SAVING[worst], className: worst });
}

addEventListener("beforeunload", (leaving) => [...savingStates.values()].some((state) => state !== "saved") && leaving.preventDefault());
