// A strip of the whole clip, and under it a window that zooms, with a lane of marks for each list of events.

import { clamp, formatTime, lowerBound } from "clock";
import { element, freshContext } from "dom";

export const LABELS = { B: "bounce", H: "hit" };
export const COLOURS = { B: "#1f86c9", H: "#e07312" };
// The timeline's first zoom in pixels a second, at which two contacts of one kind are a mark's width apart.
const FIRST_PX_PER_S = 60;
const MOST_PX_PER_S = 1500;
// The most seconds that the timeline's window shows. Further out the marks merge, and the strip shows more.
const LONGEST_WINDOW_S = 180;
const TICKS_S = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60];
const TICK_APART_PX = 70;
const REACH_PX = 16;
const DRAG_PX = 5;
const RULER_PX = 18;
const SOUND_PX = 22;
const REVIEWED = "#cdeed6";

/** An event in words, such as "hit, forehand, Ana, near end". */
export function describe(event) {
  return [LABELS[event.label], event.stroke, event.hitter, event.tag && `tagged ${event.tag}`].filter(Boolean).join(", ");
}

/** The dot or the diamond that stands for a bounce or a hit on the timeline. */
export function symbol(event) {
  return element("i", { className: `${event.label}${event.tag ? " tagged" : ""}${event.isPending ? " pending" : ""}` });
}

export class Timeline {
  /** The timeline's lanes. Each has a `name`, and `events` in order of `time`. */
  lanes = [];
  /** The stretches of the timeline that the user has reviewed, as pairs of seconds. */
  spans = [];
  /** The rising `time` of the sound's onsets, and the `strength` of each from 0 to 1. */
  onsets = null;
  /** The sorted times in seconds of the detected hits and bounces that the user has removed. */
  removed = [];
  selected = null;
  #scale = FIRST_PX_PER_S;
  #marks = new Map();
  #drawnSize = null;

  /** Set up the timeline of hits and bounces. `onPick` is given an event and its lane, and `onSeek` a time. */
  constructor(root, { start, end, onPick, onSeek }) {
    Object.assign(this, { root, start, end, onPick, onSeek, from: start, time: start });
    this.strip = element("canvas");
    this.frame = element("div", { className: "frame" });
    this.backdrop = element("canvas");
    this.rows = element("div", { className: "lanes" });
    this.playhead = element("div", { className: "playhead" });
    this.overview = element("div", { className: "overview", title: "The whole clip" }, this.strip, this.frame);
    this.window = element("div", { className: "window" }, this.backdrop, this.rows, this.playhead);
    root.append(this.overview, this.window);
    this.#connectPointer();
    new ResizeObserver(() => this.#size === this.#drawnSize || this.update()).observe(root);
  }

  /** Update what the timeline shows: any of `lanes`, `spans`, `removed` and `onsets`. */
  update(parts = {}) {
    Object.assign(this, parts);
    this.window.style.paddingBottom = `${this.onsets ? SOUND_PX : 0}px`;
    this.#drawStrip();
    this.#moveTo(this.from);
    this.#drawnSize = this.#size;
  }

  /** Move the timeline's playhead, and scroll the timeline where it nears an edge. */
  setTime(time) {
    this.time = time;
    const share = (time - this.from) / this.#length;
    if (share < 0.05 || share > 0.9) this.#moveTo(time - this.#length / 3, false);
    this.playhead.style.left = `${this.#x(time)}px`;
  }

  select(event) {
    this.#marks.get(this.selected)?.classList.remove("selected");
    this.#marks.get((this.selected = event))?.classList.add("selected");
  }

  /** Zoom the timeline by a factor, about the time `at`, which keeps its place. */
  zoom(factor, at = clamp(this.time, this.from, this.from + this.#length)) {
    const x = this.#x(at);
    this.#scale = this.#pxPerS * factor;
    this.#moveTo(at - x / this.#pxPerS);
  }

  get #size() {
    return `${this.root.clientWidth}x${this.root.clientHeight}`;
  }

  get #width() {
    return this.window.clientWidth || 1;
  }

  /** The timeline's scale in pixels a second. It reaches a little beyond the clip, so that no mark is cut by its edge. */
  get #pxPerS() {
    const widest = Math.max(this.#width - 2 * REACH_PX, 1) / Math.min(this.end - this.start, LONGEST_WINDOW_S);
    return clamp(this.#scale, widest, Math.max(widest, MOST_PX_PER_S));
  }

  get #length() {
    return this.#width / this.#pxPerS;
  }

  #x(time) {
    return (time - this.from) * this.#pxPerS;
  }

  #moveTo(from, always = true) {
    const [before, margin] = [this.from, REACH_PX / this.#pxPerS];
    this.from = Math.max(Math.min(from, this.end + margin - this.#length), this.start - margin);
    if (!always && this.from === before) return;
    const percent = (seconds) => `${(100 * seconds) / (this.end - this.start)}%`;
    Object.assign(this.frame.style, { left: percent(this.from - this.start), width: percent(this.#length) });
    this.playhead.style.left = `${this.#x(this.time)}px`;
    this.#placeMarks();
    this.#drawBackdrop();
  }

  /** The range of indices of those sorted items that lie in the visible part of the timeline. */
  #inView(items, key) {
    return [lowerBound(items, this.from, key), lowerBound(items, this.from + this.#length, key)];
  }

  #placeMarks() {
    this.#marks.clear();
    const rows = this.lanes.map(({ name, events }) => {
      const marks = events.slice(...this.#inView(events, (event) => event.time)).map((event) => {
        const mark = Object.assign(symbol(event), { title: `${describe(event)}, frame ${event.frame}` });
        mark.style.left = `${this.#x(event.time)}px`;
        this.#marks.set(event, mark);
        return mark;
      });
      return element("div", { className: "lane" }, element("span", {}, name), ...marks);
    });
    this.rows.replaceChildren(...rows);
    this.select(this.selected);
  }

  #drawBackdrop() {
    const [context, height] = [freshContext(this.backdrop), this.backdrop.clientHeight];
    context.fillStyle = REVIEWED;
    for (const [start, end] of this.spans) {
      const [left, right] = [start, end].map((time) => clamp(this.#x(time), 0, this.#width));
      context.fillRect(left, RULER_PX, right - left, height);
    }
    const step = TICKS_S.find((seconds) => seconds * this.#pxPerS >= TICK_APART_PX) ?? TICKS_S.at(-1);
    context.font = "11px system-ui";
    for (let tick = Math.max(Math.floor(this.from / step), 0); this.#x(tick * step) < this.#width; tick++) {
      const x = Math.round(this.#x(tick * step));
      context.fillStyle = "#0000001c";
      context.fillRect(x, 0, 1, height);
      context.fillStyle = "#586475";
      context.fillText(formatTime(tick * step, step < 1 ? 1 : 0), x + 4, 13);
    }
    for (const time of this.removed.slice(...this.#inView(this.removed))) context.fillText("×", this.#x(time) - 4, RULER_PX + 13);
    if (!this.onsets) return;
    context.fillText("sound", 4, height - SOUND_PX + 10);
    const [first, stop] = this.#inView(this.onsets.time);
    context.fillStyle = "#7b3294";
    for (let index = first; index < stop; index++) {
      context.fillRect(this.#x(this.onsets.time[index]) - 1, height, 2, -SOUND_PX * this.onsets.strength[index]);
    }
  }

  #drawStrip() {
    const [context, height] = [freshContext(this.strip), this.strip.clientHeight];
    const x = (time) => (this.strip.clientWidth * (time - this.start)) / (this.end - this.start);
    context.fillStyle = "#7fd197";
    for (const [start, end] of this.spans) context.fillRect(x(start), 0, Math.max(x(end) - x(start), 1), height);
    for (const event of this.lanes[0]?.events ?? []) {
      context.fillStyle = COLOURS[event.label];
      context.fillRect(x(event.time), event.label === "H" ? 3 : height / 2, 1, height / 2 - 3);
    }
  }

  /** The event whose mark is nearest to a click, if any is within reach. Marks that overlap take no click from each other. */
  #nearest(click) {
    let [nearest, least] = [null, REACH_PX];
    for (const [event, mark] of this.#marks) {
      const box = mark.getBoundingClientRect();
      const distance = Math.hypot(box.x + box.width / 2 - click.clientX, box.y + box.height / 2 - click.clientY);
      if (distance < least) [nearest, least] = [event, distance];
    }
    return nearest;
  }

  #connectPointer() {
    const timeAt = ({ clientX }) => this.from + (clientX - this.window.getBoundingClientRect().x) / this.#pxPerS;
    let grip = null;
    this.window.onpointerdown = (press) => {
      grip = { x: press.clientX, from: this.from, isDrag: false };
      this.window.setPointerCapture(press.pointerId);
    };
    this.window.onpointermove = (move) => {
      if (!grip || !move.buttons) return;
      grip.isDrag ||= Math.abs(move.clientX - grip.x) > DRAG_PX;
      if (grip.isDrag) this.#moveTo(grip.from - (move.clientX - grip.x) / this.#pxPerS);
    };
    this.window.onclick = (click) => {
      const [event, wasDrag] = [this.#nearest(click), grip?.isDrag];
      grip = null;
      if (wasDrag) return;
      if (event) this.onPick(event, this.lanes.find((lane) => lane.events.includes(event)));
      else this.onSeek(timeAt(click));
    };
    this.window.onwheel = (wheel) => {
      if (wheel.ctrlKey) this.zoom(Math.exp(-clamp(wheel.deltaY, -30, 30) / 100), timeAt(wheel));
      else if (Math.abs(wheel.deltaX) > Math.abs(wheel.deltaY)) this.#moveTo(this.from + wheel.deltaX / this.#pxPerS);
      else return;
      wheel.preventDefault();
    };
    this.overview.onpointerdown = this.overview.onpointermove = (pointer) => {
      if (!pointer.buttons) return;
      this.overview.setPointerCapture(pointer.pointerId);
      const box = this.overview.getBoundingClientRect();
      this.onSeek(this.start + (this.end - this.start) * clamp((pointer.clientX - box.x) / box.width, 0, 1));
    };
  }
}
