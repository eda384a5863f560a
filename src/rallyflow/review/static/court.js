// Dragging the court's corners. They are those of the frame on the screen, and are saved to the sheet with its time.

import { ask } from "./server.js";

const GRIP_PX = 24;
const HANDLE_PX = 11;
// The corners to start from where no court is known: a broadcast's, in shares of the picture.
const USUAL_CORNERS = [[0.15, 0.85], [0.85, 0.85], [0.67, 0.27], [0.33, 0.27]];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** The homography that takes the unit square's corners, from (0, 0) by way of (1, 0), to four given points. */
function perspective([[x0, y0], [x1, y1], [x2, y2], [x3, y3]]) {
  const [sumX, sumY] = [x0 - x1 + x2 - x3, y0 - y1 + y2 - y3];
  const determinant = (x1 - x2) * (y3 - y2) - (x3 - x2) * (y1 - y2);
  const g = (sumX * (y3 - y2) - (x3 - x2) * sumY) / determinant;
  const h = ((x1 - x2) * sumY - sumX * (y1 - y2)) / determinant;
  return ([u, v]) => {
    const along = (origin, across, up) => (origin + u * (across * (1 + g) - origin) + v * (up * (1 + h) - origin)) / (1 + g * u + h * v);
    return [along(x0, x1, x3), along(y0, y1, y3)];
  };
}

export class CourtTool {
  corner = 0;
  /** The indices of the court's corners that are still at their placeholder positions. Nothing is saved while any is. */
  #unplaced = new Set();
  #room = 0.1;
  /** Whether the court's corners on the screen are those that are to be saved. */
  #isShown = false;
  /** The frame whose court corners were last requested from the server. */
  #frame = null;

  /** Set up the tool for dragging the court's corners. `cell` is a CourtCell. */
  constructor(stage, status, cell) {
    Object.assign(this, { stage, status, cell });
    cell.addEventListener("saved", () => this.#reload("Saved. Update the results to use it: the players and events are then found again."));
    cell.addEventListener("refused", () => this.#reload());
    const { canvas, player } = stage;
    player.addEventListener("shown", () => stage.tool === this && player.video.paused && player.shown !== this.#frame && this.#load().catch(() => {}));
    let grip = null;
    canvas.onpointerdown = (press) => {
      if (stage.tool !== this) return;
      const pointer = stage.toPicture(press);
      const distances = this.corners.map(([x, y]) => stage.scale * Math.hypot(x - pointer[0], y - pointer[1]));
      if (Math.min(...distances) > GRIP_PX) return;
      this.corner = distances.indexOf(Math.min(...distances));
      grip = { from: this.corners[this.corner].map((value, axis) => value - pointer[axis]), hasMoved: false };
      canvas.setPointerCapture(press.pointerId);
      stage.draw();
    };
    canvas.onpointermove = (move) => {
      if (!grip) return;
      grip.hasMoved = true;
      this.corners[this.corner] = stage.toPicture(move).map((value, axis) => value + grip.from[axis]);
      stage.draw();
    };
    canvas.onpointerup = canvas.onpointercancel = () => {
      if (grip?.hasMoved) this.#saveCorners();
      grip = null;
    };
  }

  /** Start editing the court, in the frame of the sheet's corners if it has any. */
  async open() {
    const [{ player }, { typedIn }] = [this.stage, await ask("court")];
    player.stopAt(typedIn ?? player.frame);
    this.#unplaced.clear();
    await this.#load();
    this.stage.tool = this;
    this.zoom(1);
  }

  close() {
    this.stage.tool = null;
    this.stage.draw();
  }

  /** Change the margin around the video, in which court corners outside the picture can be placed. */
  zoom(factor) {
    this.#room = Math.min(Math.max(this.#room * factor, 0.025), 3.2);
    const points = [[0, 0], this.stage.size, ...this.corners];
    const edge = (pick, sign) => this.stage.size.map((side, axis) => pick(...points.map((point) => point[axis])) + sign * this.#room * side);
    this.box = [edge(Math.min, -1), edge(Math.max, 1)];
    this.stage.draw();
  }

  nextCorner() {
    this.corner = (this.corner + 1) % this.corners.length;
    this.stage.draw();
  }

  /** Move the selected corner of the court by an arrow key. Returns whether the key was an arrow. */
  nudge({ key, shiftKey }) {
    if (!ARROWS[key]) return false;
    this.corners[this.corner] = this.corners[this.corner].map((value, axis) => value + ARROWS[key][axis] * (shiftKey ? 10 : 1));
    this.#saveCorners();
    return true;
  }

  findAgain() {
    this.#isShown = false;
    this.cell.set("");
  }

  undo() {
    this.#isShown = false;
    this.cell.undo();
  }

  draw(context) {
    const place = perspective(this.corners);
    this.stage.strokeLines(context, this.lines.map((line) => line.map(place)), "#ff5ad2");
    Object.assign(context, { font: "600 13px system-ui", textAlign: "center", lineWidth: 2 });
    this.corners.map(this.stage.toScreen).forEach(([x, y], index) => {
      context.strokeStyle = context.fillStyle = index === this.corner ? "white" : "#ff5ad2";
      context.beginPath();
      context.arc(x, y, HANDLE_PX, 0, 2 * Math.PI);
      context.setLineDash(this.#unplaced.has(index) ? [4, 4] : []);
      context.stroke();
      context.fillText(index + 1, x, y - HANDLE_PX - 5);
    });
  }

  /** Load the court's corners for the frame on the screen. Partly placed ones stay, in a frame that has none of its own. */
  async #load() {
    const frame = (this.#frame = this.stage.player.frame);
    const { cell, typedIn, corners, lines } = await ask(`court?frame=${frame}`);
    if (frame !== this.#frame || (!corners && this.#unplaced.size)) return;
    this.#isShown = true;
    const usual = USUAL_CORNERS.map((shares) => shares.map((share, axis) => share * this.stage.size[axis]));
    this.cell.adopt(cell);
    Object.assign(this, { lines, corners: corners ?? usual });
    this.#unplaced = new Set(corners ? [] : usual.keys());
    const found = typedIn === null ? "The sheet gives none, so each run finds them from the video." : `The last run put them here. The sheet gives those of frame ${typedIn}.`;
    const origin = typedIn === frame ? "These corners are from the sheet." : found;
    this.status.textContent = corners ? origin : "No court is known in this frame. Go to one that shows it, and drag all four corners into place.";
    this.zoom(1);
  }

  /** Show the court's corners that clips.tsv has, unless they are those on the screen. */
  async #reload(sentence) {
    if (this.stage.tool !== this) return;
    if (!(sentence && this.#isShown)) await this.open();
    if (sentence) this.status.textContent = sentence;
  }

  #saveCorners() {
    this.stage.player.video.pause();
    this.zoom(1);
    this.#unplaced.delete(this.corner);
    this.#isShown = true;
    const left = [...this.#unplaced].map((index) => index + 1);
    this.status.textContent = left.length ? `Nothing is saved until all four are placed. Still to place: ${left.join(", ")}.` : "Not saved yet.";
    if (left.length) return;
    const [{ frame, time, clock }, pixels] = [this.stage.player, this.corners.map((corner) => corner.map((value) => value.toFixed(1)).join(",")).join(" ")];
    this.cell.set(frame === clock.first ? pixels : `${pixels} @ ${time.toFixed(4)}`);
  }
}
