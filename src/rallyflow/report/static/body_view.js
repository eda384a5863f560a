// A motion in 3D, which can be played and turned. To its charts it is what a Player is to a video's.

import { COLOURS, drawScene, unpackScene } from "body_scene";
import { Clock, clamp, formatTime } from "clock";
import { button, element, freshContext } from "dom";

const RATES = [1, 0.5, 0.25];
const [RADIANS_PER_PX, RADIANS_PER_KEY] = [0.01, 0.15];
const [ZOOM_STEP, LEAST_ZOOM, MOST_ZOOM] = [1.25, 0.4, 3];
// Seconds by which a finding stays marked beyond its ends, so that one of a single frame is seen in play.
const MARGIN_S = 0.06;

/** A motion's 3D view. It emits "frame" when another frame is shown. */
export class BodyView extends EventTarget {
  clock = null;
  frame = 0;
  camera = { azimuth: 0, elevation: 0.25, zoom: 1 };
  /** The finding on a motion that the user clicked. While it lasts, the 3D view marks no other. */
  chosen = null;
  #rate = 1;
  #playing = 0;

  /**
   * Set up the view. Each of `findings` has a `start` and an `end` in seconds, its `joints`, and its text as `what`.
   */
  constructor(root, findings) {
    super();
    const canvas = element("canvas", { tabIndex: 0, role: "img", ariaLabel: "The motion in 3D. Drag, or use the arrow keys, to turn it." });
    Object.assign(this, { root, canvas, findings, remark: element("p", { className: "remark", role: "status" }) });
    root.append(element("div", { className: "scene" }, canvas, this.remark), this.#controls());
    this.#connectTurning();
    new ResizeObserver(() => this.#draw()).observe(canvas);
  }

  /** Load a motion that body_view.py wrote into the 3D view, seen diagonally from the front. */
  async load(data) {
    this.sceneAt = await unpackScene(data);
    const { left_hip: left, right_hip: right } = this.sceneAt(0).body.joints;
    this.camera.azimuth = Math.atan2(left[1] - right[1], left[0] - right[0]) - 0.6;
    this.clock = Clock.steady(data.body.fps, data.start, data.body.frames / data.body.fps);
    const keys = { left: "left", right: "right", fault: "at fault", contact: data.forces ? "planted foot, and the floor's force" : "planted foot", ...(data.simulated && { simulated: "simulated body" }) };
    const key = ([name, label]) => element("span", {}, element("i", { style: `--own: ${COLOURS[name]}` }), ` ${label}`);
    this.root.append(element("p", { className: "legend" }, ...Object.entries(keys).map(key), element("span", {}, "Drag to turn.")));
    this.#show(0);
  }

  get time() {
    return this.clock.timeOf(this.frame);
  }

  stopAt(frame) {
    cancelAnimationFrame(this.#playing);
    this.#playing = 0;
    this.#show(frame);
  }

  play() {
    if (!this.clock || this.#playing) return;
    let [place, before] = [this.frame === this.clock.last ? 0 : this.frame, null];
    const advance = (now) => {
      place += (this.#rate * this.clock.fps * (now - (before ?? now))) / 1000;
      before = now;
      this.#playing = requestAnimationFrame(advance);
      if (place >= this.clock.last) this.stopAt(this.clock.last);
      else this.#show(Math.floor(place));
    };
    this.#playing = requestAnimationFrame(advance);
  }

  #show(frame) {
    if (!this.clock) return;
    this.frame = this.root.dataset.frame = clamp(frame, 0, this.clock.last);
    this.#draw();
    this.dispatchEvent(new Event("frame"));
  }

  #draw() {
    if (!this.clock) return;
    const current = this.findings.filter(({ start, end }) => start - MARGIN_S <= this.time && this.time <= end + MARGIN_S);
    const marked = current.includes(this.chosen) ? [this.chosen] : current;
    const text = marked.map(({ what }) => what).join("; ");
    if (this.remark.textContent !== text) this.remark.textContent = text;
    const isMarked = (name) => marked.some(({ joints }) => !joints.length || joints.includes(name));
    drawScene(freshContext(this.canvas), this.sceneAt(this.time - this.clock.start), this.camera, isMarked);
  }

  #turn(right, down, zoom = 1) {
    const { camera } = this;
    Object.assign(camera, { azimuth: camera.azimuth - right, elevation: clamp(camera.elevation + down, 0, Math.PI / 2), zoom: clamp(camera.zoom * zoom, LEAST_ZOOM, MOST_ZOOM) });
    this.#draw();
  }

  #connectTurning() {
    const { canvas } = this;
    let held = null;
    canvas.onpointerdown = (event) => (canvas.setPointerCapture(event.pointerId), (held = event));
    canvas.onlostpointercapture = () => (held = null);
    canvas.onpointermove = (event) => {
      if (!held) return;
      this.#turn(RADIANS_PER_PX * (event.clientX - held.clientX), RADIANS_PER_PX * (event.clientY - held.clientY));
      held = event;
    };
    canvas.onkeydown = (event) => {
      const way = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
      if (!way) return;
      event.preventDefault();
      this.#turn(...way.map((sign) => sign * RADIANS_PER_KEY));
    };
  }

  #controls() {
    const named = (name, ...rest) => Object.assign(button(...rest), { name });
    const play = named("play", "Play", () => (this.#playing ? this.stopAt(this.frame) : this.play()));
    const rate = named("rate", "1×", () => (rate.textContent = `${(this.#rate = RATES[(RATES.indexOf(this.#rate) + 1) % RATES.length])}×`), "Speed");
    const position = element("input", { name: "position", type: "range", value: 0, ariaLabel: "Position", oninput: () => this.stopAt(Number(position.value)) });
    const place = element("output", { name: "place" });
    this.addEventListener("frame", () => {
      play.firstChild.textContent = this.#playing ? "Pause" : "Play";
      Object.assign(position, { max: this.clock.last, value: this.frame });
      place.value = formatTime(this.time, 2);
    });
    const steps = [named("back", "‹", () => this.stopAt(this.frame - 1), "One frame back"), named("forward", "›", () => this.stopAt(this.frame + 1), "One frame on")];
    const zooms = [named("out", "−", () => this.#turn(0, 0, 1 / ZOOM_STEP), "Zoom out"), named("in", "+", () => this.#turn(0, 0, ZOOM_STEP), "Zoom in")];
    return element("div", { className: "controls" }, play, ...steps, rate, ...zooms, position, place);
  }
}
