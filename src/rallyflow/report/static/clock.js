// Convert between a clip's frame numbers and its seconds.

/** The index of the first item of a sorted list whose key is at least this value. */
export function lowerBound(items, value, key = (item) => item) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (key(items[middle]) < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/** Format seconds as m:ss or h:mm:ss, with a given number of decimals. */
export function formatTime(seconds, decimals = 1) {
  const rounded = Number(seconds.toFixed(decimals));
  const [hours, minutes] = [Math.floor(rounded / 3600), Math.floor(rounded / 60) % 60];
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

/** Decode base64 text and inflate it into bytes. */
export function inflate(text) {
  const packed = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  return new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
}

/** The time of every frame of a clip. They need not be evenly spaced. */
export class Clock {
  /** Make a clip's clock. `edges` has the start of each frame in seconds, and then the end of the last. */
  constructor(edges, first, fps) {
    const times = edges.subarray(0, -1);
    Object.assign(this, { edges, times, first, fps, last: first + times.length - 1, start: edges[0], end: edges.at(-1) });
  }

  static steady(fps, start, duration) {
    const length = Math.max(Math.round(duration * fps), 1) + 1;
    return new Clock(Float64Array.from({ length }, (_, row) => start + row / fps), 0, fps);
  }

  /** Unpack a clip's frame times, which `pack_clock` of frame_times.py packed. */
  static async unpack({ steps, start, first, fps }) {
    const edges = new Float64Array(await inflate(steps));
    let microseconds = 0;
    for (let row = 0; row < edges.length; row++) edges[row] = start + (microseconds += edges[row]) / 1e6;
    return new Clock(edges, first, fps);
  }

  /** The time of a frame in seconds. Beyond the clip, frames follow at its mean rate. */
  timeOf(frame) {
    const within = clamp(frame, this.first, this.last + 1);
    return this.edges[within - this.first] + (frame - within) / this.fps;
  }

  /** The number of the clip's frame that is nearest to a time in seconds. */
  frameAt(time) {
    const after = Math.min(lowerBound(this.times, time), this.times.length - 1);
    const isNearerBefore = after > 0 && time - this.times[after - 1] <= this.times[after] - time;
    return this.first + after - isNearerBefore;
  }

  /** The number of the frame that is on screen at a time; one beyond the clip's last, from the clip's end on. */
  frameDuring(time) {
    return this.first + Math.max(lowerBound(this.edges, time) - 1, 0);
  }
}
