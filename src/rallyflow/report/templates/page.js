"use strict";

// A seek to a frame's exact time can round down to the frame before.
const INTO_FRAME_S = 0.002;
const SLOW_RATE = 0.25;

function connectControls(card, video) {
  const control = (name) => card.querySelector(`.controls [name=${name}]`);
  const playOrPause = () => (video.paused ? video.play() : video.pause());

  function step(frames) {
    video.pause();
    video.currentTime += frames / Number(video.dataset.fps);
  }

  video.onclick = () => document.fullscreenElement || playOrPause();
  video.onplay = video.onpause = () => (control("play").textContent = video.paused ? "Play" : "Pause");
  video.onratechange = () => (control("slow").ariaPressed = video.playbackRate < 1);
  video.onfullscreenchange = () => (video.controls = document.fullscreenElement === video);
  video.addEventListener("timeupdate", () => (control("position").value = video.currentTime / video.duration));
  control("play").onclick = playOrPause;
  control("back").onclick = () => step(-1);
  control("forward").onclick = () => step(1);
  control("position").oninput = (move) => (video.currentTime = move.target.value * (video.duration || 0));
  control("slow").onclick = () => (video.playbackRate = video.playbackRate < 1 ? 1 : SLOW_RATE);
  control("enlarge").onclick = () => video.requestFullscreen();
}

function connectTimes(card, video) {
  const start = Number(card.dataset.start ?? 0);
  const length = Number(card.dataset.end) - start;
  const timeline = card.querySelector(".timeline");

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
}

for (const video of document.querySelectorAll("video")) {
  const card = video.closest("details");
  connectControls(card, video);
  connectTimes(card, video);
  // Only the videos of open cards load, so that a page of many clips opens at once.
  card.ontoggle = () => (card.open ? (video.preload = "metadata") : video.pause());
  card.ontoggle();
}
