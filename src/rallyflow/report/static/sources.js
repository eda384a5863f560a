// The files beside the report: the first of a video's files that is there and can be played, and scripts of data.

import { element } from "dom";

const LARGEST_DOWNLOAD_BYTES = 1e9;
export const WHOLE_FOLDER = "It belongs beside this page: copy or unzip the whole folder.";
const ELSEWHERE = "To send a report to another machine, make it with: rallyflow run STUDY share";

const nameOf = ({ address }) => {
  try {
    return decodeURIComponent(address.replace(/^(\.\/|file:\/\/)/, ""));
  } catch {
    return address; // Its name is no UTF-8.
  }
};

export function connectSources(player, sources) {
  const isOnDisk = location.protocol === "file:";
  const untried = sources.filter(({ address, isServed }) => (isOnDisk ? !isServed : !address.startsWith("file:")));
  const own = sources.find(({ isOwn, isServed }) => isOwn && !isServed);

  function tryNext() {
    if (untried.length) player.load(untried.shift());
    else if (!own) player.say(`The video ${nameOf(sources[0])} is missing, or this browser cannot play it. ${WHOLE_FOLDER}`);
    else player.say(`The video ${nameOf(own)} is missing, or this browser cannot play it. ${ELSEWHERE}`, chooser(player));
  }

  player.addEventListener("unplayable", tryNext);
  player.addEventListener("unseekable", () => loadWhole(player).catch(tryNext));
  tryNext();
}

/** A control to choose the video's file, for results that were copied to a machine that has it in another place. */
function chooser(player) {
  const onchange = ({ target }) => player.load({ address: URL.createObjectURL(target.files[0]), isOwn: true });
  return element("label", {}, "Or choose that video on this machine: ", element("input", { type: "file", accept: "video/*", onchange }));
}

/** Load the whole video into the browser to seek in it. Some servers, such as Python's, give no part of a file. */
async function loadWhole(player) {
  const [{ source }, cause] = [player, "This server cannot jump within a video"];
  if (source.address.startsWith("blob:")) throw new Error("The file itself cannot be sought.");
  player.say(`${cause}, so all of it is being loaded…`);
  const response = await fetch(source.address);
  if (response.headers.get("Content-Length") <= LARGEST_DOWNLOAD_BYTES) {
    player.load({ ...source, address: URL.createObjectURL(await response.blob()) });
  } else {
    response.body.cancel();
    player.say(`${cause}, and this one is too large to load whole. Open report.html from the disk, or use rallyflow review.`);
  }
}

/** Load a JavaScript data file beside the report, and give its data. A page on disk may fetch no file, but may run one. */
export function loadData(src) {
  return new Promise((resolve, onerror) => document.head.append(element("script", { src, onerror, onload: ({ target }) => resolve(target.data) })));
}
