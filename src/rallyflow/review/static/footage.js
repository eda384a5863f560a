// Give the player the clip's own video where the browser can play it, and otherwise a copy: the report's light one at
// first, if there is one, and then a sharper one that the server makes.

import { ask, notify, wait } from "./server.js";

const POLL_MS = 300;
// Seconds from which a seek is slow. Where many of the latest are, going from event to event is a wait.
const SLOW_SEEK_S = 0.2;
const SLOW_SEEKS = 4;
// The longest clip in seconds that is copied unasked. A longer one's copy takes much time and disk.
const UNASKED_S = 600;

export function connectFootage(player, clock, { isFrameExact, hasProxy, lightCopy }) {
  const own = { address: "video", isOwn: true };
  const [sharp, light] = ["proxy.mp4", lightCopy].map((address) => address && { address, origin: clock.start });
  let wasOffered = false;

  async function makeProxy(say) {
    try {
      let proxy = await ask("proxy", "POST");
      for (; !proxy.isReady; proxy = await ask("proxy")) {
        if (proxy.failure) throw new Error(`No copy of the video could be made: ${proxy.failure}`);
        say(`Making a copy of the video for the browser: ${Math.floor(100 * proxy.share)}%. This is done only once.`);
        await wait(POLL_MS);
      }
      notify("proxy", null);
      player.load(sharp);
    } catch (error) {
      say(error.message);
    }
  }

  /** Have the server encode the sharper proxy copy of the video while the user works. */
  function offerProxy(offer) {
    wasOffered = true;
    const start = () => makeProxy((sentence) => notify("proxy", sentence, { choices: {} }));
    if (clock.end - clock.start <= UNASKED_S) makeProxy(() => {});
    else notify("proxy", offer, { choices: { "Make it": start, "No, thanks"() {} } });
  }

  function loadCopy() {
    if (!light) return makeProxy((sentence) => player.say(sentence));
    player.load(light);
    offerProxy("This is a small copy of the video. A sharper one can be made while you work.");
  }

  /** Recover from a video that fails. If it has played before, the server has gone; any other needs a copy. */
  async function recover() {
    const hasPlayed = player.seekTimes.length > 0;
    if (!hasPlayed) return player.source === own ? loadCopy() : player.say("This browser cannot play H.264 video. Use another.");
    player.say("Waiting for the video…");
    while (!(await ask("proxy").catch(() => null))) await wait(3 * POLL_MS);
    player.load(player.source);
  }

  player.addEventListener("unplayable", recover);
  player.addEventListener("shown", () => {
    const isSlow = player.seekTimes.filter((seconds) => seconds > SLOW_SEEK_S).length >= SLOW_SEEKS;
    if (isSlow && player.source === own && !wasOffered) offerProxy("This video is slow to jump in. A lighter copy can be made while you work.");
  });
  player.setClock(clock);
  if (hasProxy || isFrameExact) player.load(hasProxy ? sharp : own);
  else loadCopy();
}
