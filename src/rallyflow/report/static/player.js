// A video that is told frames, and tells which one it shows.

import { clamp, formatTime, lowerBound } from "clock";

const RATES = [1, 2, 0.25, 0.5];
// Seconds of slack in a frame's time: more than any rounding of a timestamp, and less than any frame.
const ROUNDING_S = 0.0003;

/**
 * Events: "frame" when another frame is asked for or played, "shown" when it is on the screen, "unplayable" when the
 * browser cannot read the file, and "unseekable" when its server gives it only from the start.
 */
export class Player extends EventTarget {
  clock = null;
  source = {};
  /** The video frame that the player was asked to show, and the one that is on the screen. */
  frame = null;
  shown = null;
  /** The time that this browser gives to the video file's first frame, in seconds; null until it is known. */
  #lead = 0;
  #watching = 0;
  #soughtAt = null;
  /** Whether the previous video file was playing when it was replaced, so that the new one plays on. */
  #wasPlaying = false;
  /** The seconds that each of the video's latest seeks took. */
  seekTimes = [];

  /** Set up a player in `root`, which is a figure of controls.html. */
  constructor(root) {
    super();
    const video = root.querySelector("video");
    Object.assign(this, { root, video, still: root.querySelector(".still"), message: root.querySelector(".message") });
    this.addEventListener("shown", () => this.#paintStill());
    video.addEventListener("loadeddata", () => this.#loaded());
    video.addEventListener("seeked", () => this.#arrived());
    video.addEventListener("error", () => this.#emit("unplayable"));
    // A playing video stops somewhere near the frame that was last reported. This makes it that very one.
    video.addEventListener("pause", () => video.seeking || this.seek(video.ended ? this.clock.last : this.frame));
    this.#connectControls();
  }

  setClock(clock) {
    this.clock = clock;
    this.seek(this.frame ?? clock.first);
  }

  /**
   * Play the file at the source's `address`. Its `origin` is the clip's time at which the file starts. A file of some
   * frames alone has `excerpts` instead: for each, the first frame, the one after the last, and such an origin.
   * A file that `isOwn` is the user's, whose first frame browsers put at different times. One that `isDrawn` is an overlay.
   */
  load(source) {
    Object.assign(this, { source, seekTimes: [], shown: null });
    this.#wasPlaying = !this.video.paused;
    this.root.ariaBusy = true;
    this.#lead = source.isOwn ? null : 0;
    this.video.cancelVideoFrameCallback(this.#watching);
    Object.assign(this.video, { preload: "auto", src: source.address });
    this.#watch();
  }

  get time() {
    return this.clock.timeOf(this.frame);
  }

  /** Seek the video to a frame, or where the file lacks it to the nearest in a direction. A playing video plays on. */
  seek(frame, direction = 1) {
    if (!this.clock) return;
    const excerpts = this.#excerpts;
    const next = lowerBound(excerpts, frame + 1, ([, stop]) => stop);
    const [first, stop, origin] = excerpts[clamp(next - (direction < 0 && frame < excerpts[next]?.[0]), 0, excerpts.length - 1)];
    this.frame = clamp(frame, first, stop - 1);
    this.root.ariaBusy = true;
    if (this.video.readyState >= HTMLMediaElement.HAVE_METADATA && this.#lead !== null) {
      this.#soughtAt = performance.now();
      // The frame's very end, since in a file that was trimmed between two frames Firefox starts each one late.
      this.video.currentTime = this.clock.timeOf(this.frame + 1) - ROUNDING_S - origin + this.#lead;
    }
    this.#emit("frame");
  }

  /** Pause the video at a frame. */
  stopAt(frame, direction = 1) {
    this.video.pause();
    this.seek(frame, direction);
  }

  step(frames) {
    this.stopAt(this.frame + frames, frames);
  }

  play() {
    if (!this.clock || this.#lead === null) return;
    if (this.frame === this.#excerpts.at(-1)[1] - 1) this.seek(this.clock.first);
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

  /** Show a message in place of the video's picture; with none, show the picture again. */
  say(...sentence) {
    this.message.replaceChildren(...sentence);
    this.message.hidden = !sentence.length;
  }

  get #excerpts() {
    return this.source.excerpts ?? [[this.clock.first, this.clock.last + 1, this.source.origin ?? 0]];
  }

  #watch() {
    this.#watching = this.video.requestVideoFrameCallback((_, { mediaTime }) => {
      this.#watch();
      if (this.#lead === null) {
        this.#lead = mediaTime;
        this.seek(this.frame);
      } else if (!this.video.paused && !this.video.seeking && this.clock) this.#follow(mediaTime - this.#lead + ROUNDING_S);
      else if (this.shown !== null) this.#emit("shown");
    });
  }

  #loaded() {
    const { seekable, videoWidth } = this.video;
    if (!videoWidth) return this.#emit("unplayable");
    if (!seekable.length || !seekable.end(0)) return this.#emit("unseekable");
    this.say();
    this.seek(this.frame);
    if (this.#wasPlaying) this.play();
  }

  #arrived() {
    if (this.video.seeking || !this.message.hidden || !this.clock) return;
    this.seekTimes = [...this.seekTimes.slice(-8), (performance.now() - this.#soughtAt) / 1000];
    this.#show();
  }

  /** Update the current frame to a time of the playing video's file, which may go on beyond the clip's end. */
  #follow(fileTime) {
    const after = lowerBound(this.#excerpts, fileTime, ([first, , origin]) => this.clock.timeOf(first) - origin);
    const frame = this.clock.frameDuring(fileTime + this.#excerpts[Math.max(after - 1, 0)][2]);
    if (frame > this.clock.last) return this.stopAt(frame);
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
    const label = (name, text) => (control(name).firstChild.textContent = text);
    control("play").onclick = () => this.toggle();
    control("back").onclick = () => this.step(-1);
    control("forward").onclick = () => this.step(1);
    control("rate").onclick = () => this.nextRate();
    control("sound").onclick = () => (video.muted = !video.muted);
    control("enlarge").onclick = () => (document.fullscreenElement ? document.exitFullscreen() : this.root.requestFullscreen());
    video.onplay = video.onpause = () => label("play", video.paused ? "Play" : "Pause");
    video.onratechange = () => label("rate", `${video.playbackRate}×`);
    video.onvolumechange = () => (control("sound").ariaPressed = !video.muted);
    this.addEventListener("frame", () => {
      control("place").value = `${formatTime(this.time, 2)} · frame ${this.frame}`;
    });
  }
}
