"use strict";

// A seek to a frame's exact time can round down to the frame before.
const INTO_FRAME_S = 0.002;

function connect(card, video) {
  const start = Number(card.dataset.start ?? 0);
  const length = Number(card.dataset.end) - start;
  const timeline = card.querySelector(".timeline");

  // Only the videos of open cards load, so that a page of many clips opens at once.
  function loadOrPause() {
    if (card.open) video.preload = "metadata";
    else video.pause();
  }

  function seek(time, play) {
    video.currentTime = Math.max(time - start, 0) + INTO_FRAME_S;
    if (play) video.play();
    else video.pause();
    video.scrollIntoView({ block: "nearest" });
  }

  function movePlayhead() {
    const share = Math.min(video.currentTime / length, 1);
    timeline.querySelector(".playhead").style.left = `${100 * share}%`;
    const view = timeline.parentElement;
    const x = share * timeline.offsetWidth;
    if (x < view.scrollLeft || x > view.scrollLeft + view.clientWidth) view.scrollLeft = x - view.clientWidth / 4;
  }

  card.addEventListener("click", (click) => {
    const mark = click.target.closest("[data-time]");
    if (mark) {
      seek(Number(mark.dataset.time), "play" in mark.dataset);
    } else if (click.target.closest(".timeline")) {
      const box = timeline.getBoundingClientRect();
      seek(start + (length * (click.clientX - box.left)) / box.width, !video.paused);
    }
  });
  if (timeline) video.addEventListener("timeupdate", movePlayhead);
  card.addEventListener("toggle", loadOrPause);
  loadOrPause();
}

for (const video of document.querySelectorAll("video")) connect(video.closest("details"), video);
