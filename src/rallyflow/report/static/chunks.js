// The ball, the court and the players of each frame, in the video's pixels, from the chunks that drawing.py packs.

import { inflate } from "clock";

const KEPT_CHUNKS = 24;
// The number of points with which a court line is drawn. A lens bends a line, so its ends are not enough.
const POINTS_ON_LINE = 17;

export class Chunks {
  #tables = new Map();

  /**
   * Set up a clip's drawing. `fetchChunk` is given a chunk's number, and gives its text, or nothing if there is none.
   */
  constructor(header, fetchChunk) {
    Object.assign(this, { header, fetchChunk });
    let row = 0;
    this.layout = Object.fromEntries(header.layout.map(([name, step, rows]) => [name, { step, first: row, stop: (row += rows) }]));
    const along = ([from, to]) => (_, index) => from.map((value, axis) => value + ((to[axis] - value) * index) / (POINTS_ON_LINE - 1));
    this.lines = header.stripes.map((ends) => Array.from({ length: POINTS_ON_LINE }, along(ends)));
  }

  /** Begin to unpack the overlay data of some frames. `onArrival` is called for each chunk that was not yet loaded. */
  prepare(frames, onArrival) {
    for (const number of frames.map((frame) => Math.floor(Math.max(frame, 0) / this.header.chunkFrames))) {
      if (this.#tables.has(number)) continue;
      if (this.#tables.size >= KEPT_CHUNKS) this.#tables.delete(this.#tables.keys().next().value);
      this.#tables.set(number, null);
      const keep = (table) => (this.#tables.set(number, table), onArrival());
      this.#unpack(number).then(keep, () => this.#tables.delete(number));
    }
  }

  /** The ball's x and y in a frame, and whether it was detected; null where there is none. */
  ball(frame) {
    const place = this.#values("ball", frame);
    return isKnown(place) ? [...place, this.#values("detected", frame)[0] === 1] : null;
  }

  /** For each player in a frame, their bounding `box` or null, and the ends of the `bones` that were seen. */
  players(frame) {
    const boxes = inGroups(this.#values("boxes", frame), 4);
    return inGroups(inGroups(this.#values("joints", frame), 2), this.header.joints).map((joints, slot) => ({
      box: isKnown(boxes[slot]) ? boxes[slot] : null,
      bones: this.header.bones.map((bone) => bone.map((joint) => joints[joint])).filter((ends) => ends.every(isKnown)),
    }));
  }

  /** The court's lines, each as a list of points, as far as they are ahead of the camera. */
  court(frame) {
    const [rotation, position, focal, centre, k] = ["rotation", "position", "focal", "centre", "radial"].map((name) => this.#values(name, frame));
    if (!isKnown(position)) return [];
    const axes = inGroups(rotation, 3);
    const project = (point) => {
      const [x, y, depth] = axes.map((axis) => axis.reduce((sum, share, index) => sum + share * (point[index] - position[index]), 0));
      const r2 = (x * x + y * y) / depth ** 2;
      const bend = (1 + r2 * (k[0] + r2 * (k[1] + r2 * k[2]))) / (1 + r2 * (k[3] + r2 * (k[4] + r2 * k[5])));
      return depth > 0 ? [x, y].map((value, axis) => (value / depth) * bend * focal[axis] + centre[axis]) : [];
    };
    return this.lines.map((line) => line.map(project).filter(isKnown));
  }

  /** The values of one quantity of the overlay data in a frame. None where the clip lacks it, or it is not yet loaded. */
  #values(name, frame) {
    const { chunkFrames, absent } = this.header;
    const [table, rows] = [this.#tables.get(Math.floor(frame / chunkFrames)), this.layout[name]];
    const values = [];
    for (let row = rows?.first; table && row < rows?.stop; row++) {
      const whole = table[row * chunkFrames + (frame % chunkFrames)];
      values.push(whole === absent ? NaN : whole * rows.step);
    }
    return values;
  }

  async #unpack(number) {
    const text = await this.fetchChunk(number);
    if (!text) return null;
    const bytes = new Uint8Array(await inflate(text));
    const table = new Int32Array(bytes.length / 4);
    for (let index = 0, { length } = table; index < length; index++) {
      const step = bytes[index] | (bytes[index + length] << 8) | (bytes[index + 2 * length] << 16) | (bytes[index + 3 * length] << 24);
      table[index] = index % this.header.chunkFrames ? table[index - 1] + step : step;
    }
    return table;
  }
}

const isKnown = (values) => values.length > 0 && values.every(Number.isFinite);

const inGroups = (items, size) => Array.from({ length: items.length / size }, (_, group) => items.slice(group * size, (group + 1) * size));
