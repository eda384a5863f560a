// Give the player the clip's own video where the browser can play it, and otherwise a copy that the server makes.

import { ask, notify, wait } from "./server.js";

const POLL_MS = 300;
// Where so many of the latest seeks take longer, going from event to event is a wait.
const SLOW_SEEK_S = 0.2;
const SLOW_SEEKS = 4;
// The copy of a longer clip takes so much time and disk that the user is asked.
const UNASKED_S = 600;

export function connectFootage(player, clock, { isPlain, hasProxy }) {
  let [isProxy, wasOffered] = [false, false];

  function load(asProxy) {
    isProxy = asProxy;
    player.load(asProxy ? "proxy.mp4" : "video");
    player.setClock(clock, asProxy ? clock.start : 0);
  }

  async function makeProxy(say) {
    try {
      let proxy = await ask("proxy", "POST");
      for (; !proxy.isReady; proxy = await ask("proxy")) {
        if (proxy.failure) throw new Error(`No copy of the video could be made: ${proxy.failure}`);
        say(`Making a copy of the video for the browser: ${Math.floor(100 * proxy.share)}%. This is done only once.`);
        await wait(POLL_MS);
      }
      notify("proxy", null);
      load(true);
    } catch (error) {
      say(error.message);
    }
  }

  /** A file that has played before fails because the server has gone. Any other needs a copy. */
  async function recover() {
    const hasPlayed = player.seekTimes.length > 0;
    if (!hasPlayed && isProxy) return player.say("This browser cannot play H.264 video. Use another.");
    if (!hasPlayed) return makeProxy((sentence) => player.say(sentence));
    player.say("Waiting for the video…");
    while (!(await ask("proxy").catch(() => null))) await wait(3 * POLL_MS);
    load(isProxy);
  }

  player.addEventListener("unplayable", recover);
  player.addEventListener("shown", () => {
    if (isProxy || wasOffered || player.seekTimes.filter((seconds) => seconds > SLOW_SEEK_S).length < SLOW_SEEKS) return;
    wasOffered = true;
    const start = () => makeProxy((sentence) => notify("proxy", sentence, { choices: {} }));
    const offer = "This video is slow to jump in. A lighter copy can be made while you work.";
    if (clock.end - clock.start <= UNASKED_S) makeProxy(() => {});
    else notify("proxy", offer, { choices: { "Make it": start, "No, thanks"() {} } });
  });
  player.setClock(clock);
  if (hasProxy || isPlain) load(hasProxy);
  else makeProxy((sentence) => player.say(sentence));
}
