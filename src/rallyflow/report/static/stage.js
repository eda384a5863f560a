// The picture, with the ball's track, the players, the court and the events drawn over it.

import { lowerBound } from "clock";
import { freshContext } from "dom";
import { COLOURS, LABELS } from "timeline";

export const TRAIL_S = 0.4;
const EVENT_SHOWN_S = 0.3;
const FETCHED_AHEAD_S = 2;
// The picture's width in pixels under which the rings shrink with it, or they would hide the play.
const FULL_SIZE_PX = 720;
const [DETECTED, BRIDGED, COURT] = ["#ffeb3b", "#bebebe", "#ff5ad2"];
const PLAYERS = ["#50faa0", "#8fd3ff", "#ffffff", "#aa96ff"];

/** A video's picture with the ball, court and players drawn over it. It emits "drawn" when a frame was drawn over. */
export class Stage extends EventTarget {
  isDrawn = true;
  /** The hits and bounces that are drawn over the video, in order of their frames. */
  events = [];
  /** While the court is edited: the box of the video's pixels that must be in view, and what draws it. */
  tool = null;
  chunks = null;

  /** Set up the overlay on a video. `size` is the clip's width and height; the file that is played may be smaller. */
  constructor(player, size) {
    super();
    Object.assign(this, { player, size, canvas: player.root.querySelector(".overlay") });
    player.addEventListener("shown", () => this.setChunks(this.chunks));
    new ResizeObserver(() => this.draw()).observe(this.canvas);
  }

  setChunks(chunks) {
    const { shown, clock } = this.player;
    this.chunks = chunks;
    const near = [0, FETCHED_AHEAD_S, -TRAIL_S].map((seconds) => shown + seconds * clock.fps);
    if (shown !== null) chunks?.prepare(near, () => this.draw());
    this.draw();
  }

  /** The video's pixel under a pointer. */
  toPicture({ clientX, clientY }) {
    const box = this.canvas.getBoundingClientRect();
    return [clientX - box.x, clientY - box.y].map((value, axis) => (value - this.offset[axis]) / this.scale - 0.5);
  }

  /** Convert a pixel of the video to a position on the screen. A pixel's coordinates are those of its middle. */
  toScreen = (point) => point.map((value, axis) => (value + 0.5) * this.scale + this.offset[axis]);

  draw() {
    this.#layOut();
    const [context, frame] = [freshContext(this.canvas), this.player.shown];
    if (frame === null) return;
    if (this.tool) return this.tool.draw(context);
    if (this.isDrawn && !this.player.source.isDrawn) {
      this.strokeLines(context, this.chunks?.court(frame), `${COURT}80`);
      this.chunks?.players(frame).forEach((player, slot) => this.#drawPlayer(context, player, `${PLAYERS[slot]}b0`));
      this.#drawTrail(context, frame);
      for (const event of this.eventsNear(frame)) this.#drawEvent(context, event, frame);
    }
    this.dispatchEvent(new Event("drawn"));
  }

  strokeLines(context, lines = [], colour) {
    context.beginPath();
    for (const line of lines) line.forEach((point, index) => context[index ? "lineTo" : "moveTo"](...this.toScreen(point)));
    Object.assign(context, { strokeStyle: colour, lineWidth: 1.25 }).stroke();
  }

  eventsNear(frame) {
    const reach = Math.floor(EVENT_SHOWN_S * this.player.clock.fps);
    return this.events.slice(...[frame - reach, frame + reach + 1].map((edge) => lowerBound(this.events, edge, (event) => event.frame)));
  }

  placeOf(event) {
    return event.x === undefined ? this.chunks?.ball(event.frame)?.slice(0, 2) : [event.x, event.y];
  }

  /** The frame numbers of the ball's trail, from the current frame outwards. */
  *around(frame) {
    yield frame;
    for (let apart = 1; apart <= TRAIL_S * this.player.clock.fps; apart++) yield* [frame - apart, frame + apart];
  }

  #layOut() {
    const [least, most] = this.tool?.box ?? [[0, 0], this.size];
    const room = [this.canvas.clientWidth, this.canvas.clientHeight];
    this.scale = Math.min(...room.map((side, axis) => side / (most[axis] - least[axis])));
    this.offset = room.map((side, axis) => (side - (most[axis] + least[axis]) * this.scale) / 2);
    this.markScale = Math.min(Math.sqrt((this.scale * Math.max(...this.size)) / FULL_SIZE_PX), 1);
    const [left, top, width, height] = [...this.offset, ...this.size.map((side) => side * this.scale)].map((px) => `${px}px`);
    for (const { style } of [this.player.video, this.player.still]) Object.assign(style, { left, top, width, height });
  }

  /** Draw a player's skeleton, or a ring on the ground where their joints are not known in this frame. */
  #drawPlayer(context, { box, bones }, colour) {
    if (bones.length || !box) return this.strokeLines(context, bones, colour);
    const [left, top, right, bottom] = box;
    const radius = (Math.max(bottom - top, 0) * this.scale) / 4;
    context.beginPath();
    context.ellipse(...this.toScreen([(left + right) / 2, bottom]), radius, radius / 3, 0, 0, 2 * Math.PI);
    Object.assign(context, { strokeStyle: colour, lineWidth: 1.25 }).stroke();
  }

  /** Draw the ball's trail. At rest it also shows where the ball goes next, so that a contact is seen as its corner. */
  #drawTrail(context, frame) {
    for (const other of this.around(frame)) {
      const [x, y, isDetected] = this.chunks?.ball(other) ?? [];
      if (x === undefined || (other > frame && !this.player.video.paused)) continue;
      const colour = isDetected ? DETECTED : BRIDGED;
      context.beginPath();
      context.arc(...this.toScreen([x, y]), this.markScale * (other === frame ? 9 : 2), 0, 2 * Math.PI);
      Object.assign(context, { strokeStyle: colour, fillStyle: colour, lineWidth: 1 })[other < frame ? "fill" : "stroke"]();
    }
  }

  /** Draw the mark of a hit or bounce: in a playing video from its frame on, and in a paused one on both sides of it. */
  #drawEvent(context, event, frame) {
    const isPlaying = !this.player.video.paused;
    if (isPlaying && event.frame > frame) return;
    const [place, isNow, radius] = [this.placeOf(event), isPlaying || event.frame === frame, 16 * this.markScale];
    const [x, y] = place ? this.toScreen(place) : [24, 24];
    Object.assign(context, { strokeStyle: COLOURS[event.label], lineWidth: isNow ? 3 : 1.5, font: "600 14px system-ui" });
    context.beginPath();
    context.arc(x, y, radius, 0, 2 * Math.PI);
    context.stroke();
    Object.assign(context, { strokeStyle: "#000a", lineWidth: 3, fillStyle: "white" });
    for (const paint of isNow ? ["strokeText", "fillText"] : []) context[paint](event.stroke ?? LABELS[event.label], x + radius + 6, y + 5);
  }
}
