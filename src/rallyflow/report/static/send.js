// Make a video of the listed plays. Under rallyflow review the server does; a page on the disk tells the command.

import { button, element } from "dom";

const POLL_MS = 500;
export const IS_SERVED = location.protocol !== "file:" && location.pathname.startsWith("/sandbox/");

/** Format rising numbers as text with ranges, such as 3,7-9. */
function ranges(numbers) {
  const firsts = numbers.filter((number, index) => numbers[index - 1] !== number - 1);
  const lasts = numbers.filter((number, index) => numbers[index + 1] !== number + 1);
  return firsts.map((first, index) => (first === lasts[index] ? first : `${first}-${lasts[index]}`)).join(",");
}

/** A word quoted for a shell, whatever it holds. */
const quote = (word) => (/^[\w./,-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

function commandFor(clip, plays) {
  const study = location.protocol === "file:" ? decodeURIComponent(new URL("..", location).pathname).replace(/^\/(?=\w:)/, "") : "STUDY";
  const [points, rallies] = [plays.flatMap(({ point }) => point ?? []), plays.flatMap(({ point, shots }) => (point ? [] : shots[0].rally))];
  const options = Object.entries({ points, rallies }).flatMap(([name, numbers]) => (numbers.length ? [`--${name}`, ranges(numbers)] : []));
  return ["rallyflow", "cut", ...options, "--", study, clip].map(quote).join(" ");
}

export function connectSending(playlist, { name, folder }) {
  const [start, status] = ["send", "sending"].map(playlist.part);
  let asked = 0;
  const say = (...parts) => status.replaceChildren(element("span", {}, ...parts), button("×", () => (asked++, status.replaceChildren()), "Close"));

  async function make({ title, plays }, own = ++asked) {
    const query = new URLSearchParams([["name", `${name} - ${title.replaceAll(":", "")}`], ...plays.map((play) => ["start", play.start])]);
    const progress = element("progress");
    say(`Making the video of ${title}. `, progress);
    for (; own === asked; await new Promise((resolve) => setTimeout(resolve, POLL_MS))) {
      const { share, isReady, failure, error } = await (await fetch(`${folder}/cut?${query}`)).json();
      if (own !== asked) return;
      if (failure || error) return say(`No video could be made. ${failure ?? error}`);
      progress.value = share;
      if (!isReady) continue;
      const link = element("a", { href: `${folder}/cut.mp4?${query}` }, "Save it again");
      say("The video is in your downloads. ", link);
      return link.click();
    }
  }

  start?.addEventListener("click", () => {
    if (!playlist.plays.length) say("No point fits the filter.");
    else if (IS_SERVED) make(playlist).catch(() => say("rallyflow review does not answer. Start it again, and open the report from there."));
    else say("Open this report with rallyflow review to save it with one click, or run:", element("code", {}, commandFor(name, playlist.plays)));
  });
}
