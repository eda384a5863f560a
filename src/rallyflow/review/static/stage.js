// The picture, with the ball's track, the players, the court and the events drawn over it, and the magnifier.

import { freshContext } from "dom";
import { COLOURS, LABELS } from "timeline";
import { ask } from "./server.js";

const TRAIL_S = 0.4;
const EVENT_SHOWN_S = 0.3;
const KEPT_CHUNKS = 24;
// The magnifier shows this share of the picture's longer side.
const MAGNIFIED_SHARE = 1 / 9;
const [DETECTED, BRIDGED, COURT] = ["#ffeb3b", "#bebebe", "#ff5ad2"];
const PLAYERS = ["#50faa0", "#8fd3ff", "#ffffff", "#aa96ff"];

export class Stage {
  isDrawn = true;
  events = [];
  /** While the court is edited: the box of the video's pixels that must be in view, and what draws it. */
  tool = null;
  #chunks = new Map();
  #pointed = null;

  constructor(player, magnifier, { size, chunkFrames }) {
    const canvas = player.root.querySelector(".overlay");
    Object.assign(this, { player, magnifier, size, chunkFrames, canvas });
    player.addEventListener("shown", () => {
      this.#fetch(player.shown);
      this.draw();
    });
    new ResizeObserver(() => this.draw()).observe(canvas);
    canvas.onclick = (click) => {
      this.#pointed = { frame: player.frame, place: this.toPicture(click) };
      this.draw();
    };
  }

  /** Forget what was fetched, as the results have changed. */
  reload() {
    this.#chunks.clear();
    this.#fetch(this.player.frame);
  }

  /** The video's pixel under a pointer. */
  toPicture({ clientX, clientY }) {
    const box = this.canvas.getBoundingClientRect();
    return [clientX - box.x, clientY - box.y].map((value, axis) => (value - this.offset[axis]) / this.scale - 0.5);
  }

  /** A pixel's coordinates are those of its middle. */
  toScreen = (point) => point.map((value, axis) => (value + 0.5) * this.scale + this.offset[axis]);

  draw() {
    this.#layOut();
    const [context, frame] = [freshContext(this.canvas), this.player.shown];
    if (frame === null) return;
    if (this.tool) return this.tool.draw(context);
    const near = this.events.filter((event) => Math.abs(event.frame - frame) <= EVENT_SHOWN_S * this.player.clock.fps);
    if (this.isDrawn) {
      this.strokeLines(context, this.#at(frame)?.court, `${COURT}80`);
      this.#at(frame)?.bones.forEach((bones, slot) => this.strokeLines(context, bones, `${PLAYERS[slot]}b0`));
      this.#drawTrail(context, frame);
      for (const event of near) this.#drawEvent(context, event, event.frame === frame);
    }
    this.#magnify(frame, near[0]);
  }

  strokeLines(context, lines = [], colour) {
    context.beginPath();
    for (const line of lines) line.forEach((point, index) => context[index ? "lineTo" : "moveTo"](...this.toScreen(point)));
    Object.assign(context, { strokeStyle: colour, lineWidth: 1.25 }).stroke();
  }

  #layOut() {
    const [least, most] = this.tool?.box ?? [[0, 0], this.size];
    const room = [this.canvas.clientWidth, this.canvas.clientHeight];
    this.scale = Math.min(...room.map((side, axis) => side / (most[axis] - least[axis])));
    this.offset = room.map((side, axis) => (side - (most[axis] + least[axis]) * this.scale) / 2);
    const [left, top, width, height] = [...this.offset, ...this.size.map((side) => side * this.scale)].map((px) => `${px}px`);
    for (const { style } of [this.player.video, this.player.still]) Object.assign(style, { left, top, width, height });
  }

  #at(frame) {
    return this.#chunks.get(Math.floor(frame / this.chunkFrames))?.[frame % this.chunkFrames];
  }

  #fetch(frame) {
    const ahead = [0, this.chunkFrames, -TRAIL_S * this.player.clock.fps];
    for (const number of ahead.map((frames) => Math.floor(Math.max(frame + frames, 0) / this.chunkFrames))) {
      if (this.#chunks.has(number)) continue;
      if (this.#chunks.size >= KEPT_CHUNKS) this.#chunks.delete(this.#chunks.keys().next().value);
      this.#chunks.set(number, null);
      const keep = (frames) => {
        frames.forEach((each, index) => (each.court ??= frames[index - 1].court));
        this.#chunks.set(number, frames);
        this.draw();
      };
      ask(`drawing/${number}`).then(keep, () => this.#chunks.delete(number));
    }
  }

  /** Frames from this one outwards, as far as the trail goes. */
  *#around(frame) {
    yield frame;
    for (let apart = 1; apart <= TRAIL_S * this.player.clock.fps; apart++) yield* [frame - apart, frame + apart];
  }

  /** At rest the trail also shows where the ball goes next, so that a contact is seen as its corner. */
  #drawTrail(context, frame) {
    for (const other of this.#around(frame)) {
      const [x, y, isDetected] = this.#at(other)?.ball ?? [];
      if (x === undefined || (other > frame && !this.player.video.paused)) continue;
      const colour = isDetected ? DETECTED : BRIDGED;
      context.beginPath();
      context.arc(...this.toScreen([x, y]), other === frame ? 9 : 2, 0, 2 * Math.PI);
      Object.assign(context, { strokeStyle: colour, fillStyle: colour, lineWidth: 1 })[other < frame ? "fill" : "stroke"]();
    }
  }

  #placeOf(event) {
    return event.x === undefined ? this.#at(event.frame)?.ball?.slice(0, 2) : [event.x, event.y];
  }

  #drawEvent(context, event, isNow) {
    const place = this.#placeOf(event);
    const [x, y] = place ? this.toScreen(place) : [24, 24];
    Object.assign(context, { strokeStyle: COLOURS[event.label], lineWidth: isNow ? 3 : 1.5, font: "600 14px system-ui" });
    context.beginPath();
    context.arc(x, y, 16, 0, 2 * Math.PI);
    context.stroke();
    Object.assign(context, { strokeStyle: "#000a", lineWidth: 3, fillStyle: "white" });
    for (const paint of isNow ? ["strokeText", "fillText"] : []) context[paint](LABELS[event.label], x + 22, y + 5);
  }

  /** It looks where the user has clicked, or else at the ball, as near to this frame as one was seen. */
  #magnify(frame, event) {
    const isPointed = Math.abs(this.#pointed?.frame - frame) <= TRAIL_S * this.player.clock.fps;
    const ball = [...this.#around(frame)].map((other) => this.#at(other)?.ball).find(Boolean);
    const [x, y] = (isPointed ? this.#pointed.place : (ball ?? (event && this.#placeOf(event)))) ?? this.size.map((side) => side / 2);
    const [{ video }, side, context] = [this.player, MAGNIFIED_SHARE * Math.max(...this.size), freshContext(this.magnifier)];
    context.scale(this.magnifier.clientWidth / side, this.magnifier.clientHeight / side);
    context.drawImage(video, side / 2 - x - 0.5, side / 2 - y - 0.5, ...this.size);
  }
}
