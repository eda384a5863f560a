// A video that is told frames, and tells which one it shows.

import { clamp, formatTime } from "clock";

const RATES = [1, 2, 0.25, 0.5];

/**
 * Events: "frame" when another frame is asked for or played, "shown" when it is on the screen, "unplayable" when the
 * browser cannot read the file, and "unseekable" when its server gives it only from the start.
 */
export class Player extends EventTarget {
  clock = null;
  /** The frame that is asked for, and the one on the screen. */
  frame = null;
  shown = null;
  #soughtAt = null;
  /** Seconds that the latest seeks took. */
  seekTimes = [];

  /** `root` is a figure of controls.html. */
  constructor(root) {
    super();
    const video = root.querySelector("video");
    Object.assign(this, { root, video, still: root.querySelector(".still"), message: root.querySelector(".message") });
    const presented = (_, { mediaTime }) => {
      video.requestVideoFrameCallback(presented);
      if (!video.paused && !video.seeking && this.clock) this.#follow(this.clock.frameAt(mediaTime + this.origin));
      else if (this.shown !== null) this.#emit("shown");
    };
    video.requestVideoFrameCallback(presented);
    this.addEventListener("shown", () => this.#paintStill());
    video.addEventListener("loadeddata", () => this.#loaded());
    video.addEventListener("seeked", () => this.#arrived());
    video.addEventListener("error", () => this.#emit("unplayable"));
    // A playing video stops somewhere near the frame that was last reported. This makes it that very one.
    video.addEventListener("pause", () => video.seeking || this.seek(video.ended ? this.clock.last : this.frame));
    this.#connectControls();
  }

  /** `origin` is the clip's time at which the file's own is 0. */
  setClock(clock, origin = 0) {
    Object.assign(this, { clock, origin });
    this.seek(this.frame ?? clock.first);
  }

  load(address) {
    this.seekTimes = [];
    Object.assign(this.video, { preload: "auto", src: address });
  }

  get time() {
    return this.clock.timeOf(this.frame);
  }

  /** Show this frame. A playing video plays on from there. */
  seek(frame) {
    if (!this.clock) return;
    this.frame = clamp(frame, this.clock.first, this.clock.last);
    this.root.ariaBusy = true;
    if (this.video.readyState >= HTMLMediaElement.HAVE_METADATA) {
      this.#soughtAt = performance.now();
      // The middle of the frame: at its very start, rounding can give the one before.
      this.video.currentTime = (this.time + this.clock.timeOf(this.frame + 1)) / 2 - this.origin;
    }
    this.#emit("frame");
  }

  /** Stop at this frame. */
  stopAt(frame) {
    this.video.pause();
    this.seek(frame);
  }

  step(frames) {
    this.stopAt(this.frame + frames);
  }

  play() {
    if (!this.clock) return;
    if (this.frame === this.clock.last) this.seek(this.clock.first);
    this.video.play().catch(() => {}); // It is rejected by a pause that comes first, and by a file that is reported.
  }

  toggle() {
    if (this.video.paused) this.play();
    else this.video.pause();
  }

  nextRate() {
    const rate = RATES[(RATES.indexOf(this.video.playbackRate) + 1) % RATES.length];
    this.video.playbackRate = this.video.defaultPlaybackRate = rate;
  }

  /** Put a sentence in place of the picture; with none, show the picture again. */
  say(...sentence) {
    this.message.replaceChildren(...sentence);
    this.message.hidden = !sentence.length;
  }

  #loaded() {
    const { seekable, videoWidth } = this.video;
    if (!videoWidth) return this.#emit("unplayable");
    if (!seekable.length || !seekable.end(0)) return this.#emit("unseekable");
    this.say();
    this.seek(this.frame);
  }

  #arrived() {
    if (this.video.seeking || !this.message.hidden || !this.clock) return;
    this.seekTimes = [...this.seekTimes.slice(-8), (performance.now() - this.#soughtAt) / 1000];
    this.#show();
  }

  #follow(frame) {
    this.frame = frame;
    this.#emit("frame");
    this.#show();
  }

  #show() {
    this.shown = this.root.dataset.frame = this.frame;
    this.root.ariaBusy = false;
    this.#emit("shown");
  }

  /**
   * Cover a stopped video with a copy of its frame. Where two frames come within one refresh of the screen, Chromium
   * leaves the first on it for good, though the element holds the second.
   */
  #paintStill() {
    const { video, still } = this;
    still.hidden = !video.paused;
    if (still.hidden) return;
    Object.assign(still, { width: video.videoWidth, height: video.videoHeight });
    still.getContext("2d").drawImage(video, 0, 0);
  }

  #emit(type) {
    this.dispatchEvent(new Event(type));
  }

  #connectControls() {
    const { video } = this;
    const control = (name) => this.root.querySelector(`.controls [name=${name}]`) ?? {};
    const label = (name, text) => control(name).firstChild?.replaceWith(text);
    control("play").onclick = () => this.toggle();
    control("back").onclick = () => this.step(-1);
    control("forward").onclick = () => this.step(1);
    control("rate").onclick = () => this.nextRate();
    control("sound").onclick = () => (video.muted = !video.muted);
    control("enlarge").onclick = () => (document.fullscreenElement ? document.exitFullscreen() : this.root.requestFullscreen());
    control("position").oninput = ({ target }) => this.clock && this.stopAt(this.clock.first + Math.round(target.value * (this.clock.times.length - 1)));
    video.onplay = video.onpause = () => label("play", video.paused ? "Play" : "Pause");
    video.onratechange = () => label("rate", `${video.playbackRate}×`);
    video.onvolumechange = () => (control("sound").ariaPressed = !video.muted);
    this.addEventListener("frame", () => {
      control("position").value = (this.frame - this.clock.first) / Math.max(this.clock.times.length - 1, 1);
      control("place").value = `${formatTime(this.time, 2)} · frame ${this.frame}`;
    });
  }
}
