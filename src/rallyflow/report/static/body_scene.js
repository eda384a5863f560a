// Drawing a body, the one that was simulated after it, and their floor, in perspective on a canvas. Z is up, in metres.

import { inflate } from "clock";

export const COLOURS = { left: "#1f6fb4", right: "#e08214", middle: "#3c4756", fault: "#d81b1b", simulated: "#8fa3b866", contact: "#2e9e57" };
const [DISTANCE_M, VIEW_HEIGHT_M, EYE_HEIGHT_M] = [6, 2.5, 0.85];
const [TILE_M, TILES] = [0.5, 5];
const ARROW_M_PER_WEIGHT = 0.5;

/** Unpack a motion's time series from body_view.py into a function from seconds to that moment's values. */
async function unpack({ fps, frames, steps }) {
  const values = Float64Array.from(new Int32Array(await inflate(steps)));
  const width = values.length / frames;
  for (let index = width; index < values.length; index++) values[index] += values[index - width];
  return (seconds) => {
    const place = Math.min(Math.max(seconds * fps, 0), frames - 1);
    const [before, after] = [Math.floor(place) * width, Math.ceil(place) * width];
    return Array.from({ length: width }, (_, index) => (values[before + index] + (place % 1) * (values[after + index] - values[before + index])) / 1000);
  };
}

const triples = (values) => Array.from({ length: values.length / 3 }, (_, index) => values.slice(3 * index, 3 * index + 3));

/** Unpack a motion for the 3D view: a function from seconds to the bodies, floor and forces of that moment. */
export async function unpackScene(data) {
  const names = ["body", "centre", "floor", "planted", "simulated", "forces"].filter((name) => name in data);
  const at = Object.fromEntries(await Promise.all(names.map(async (name) => [name, await unpack(data[name])])));
  const pose = (name, seconds) => ({ bones: data[name].bones, joints: Object.fromEntries(triples(at[name](seconds)).map((point, index) => [data[name].joints[index], point])) });
  return (seconds) => ({
    body: pose("body", seconds),
    centre: at.centre(seconds),
    floor: at.floor(seconds)[0],
    planted: at.planted(seconds).map((share) => share > 0.5),
    travel: data.belt.map((speed) => speed * seconds),
    simulated: at.simulated && pose("simulated", seconds),
    forces: at.forces && triples(at.forces(seconds)),
  });
}

/** The 3D view's projection: a function from a point to its pixels and scale, for a camera that orbits the target. */
function projection(target, { azimuth, elevation, zoom }, width, height) {
  const [sin, cos, rise, level] = [Math.sin(azimuth), Math.cos(azimuth), Math.sin(elevation), Math.cos(elevation)];
  return (point) => {
    const [x, y, z] = point.map((value, axis) => value - target[axis]);
    const near = x * cos + y * sin;
    const scale = (zoom * Math.min(height, width) * DISTANCE_M) / VIEW_HEIGHT_M / Math.max(DISTANCE_M - near * level - z * rise, 0.5);
    return [width / 2 + scale * (y * cos - x * sin), height / 2 - scale * (z * level - near * rise), scale];
  };
}

/** Draw one moment of the bodies and their floor. `isMarked` tells of a joint's name whether it is at fault. */
export function drawScene(context, scene, camera, isMarked) {
  const { body, centre, floor, simulated } = scene;
  const target = [centre[0], centre[1], Math.max(floor + EYE_HEIGHT_M, centre[2] - 0.4)];
  const project = projection(target, camera, context.canvas.clientWidth, context.canvas.clientHeight);
  const line = (points, strokeStyle, metres, dashes = []) => {
    context.beginPath();
    for (const point of points) context.lineTo(...project(point));
    context.setLineDash(dashes);
    Object.assign(context, { strokeStyle, lineWidth: metres * project(points[0])[2], lineCap: "round", lineJoin: "round" }).stroke();
  };
  const dot = (point, colour, metres) => line([point, point.with(2, point[2] + 1e-3)], colour, metres);
  const onFloor = (point) => point.with(2, floor);

  drawFloor(line, scene);
  for (const bone of body.bones) line(bone.map((name) => onFloor(body.joints[name])), "#0000001a", 0.04);
  ["left", "right"].forEach((side, foot) => {
    const [x, y] = body.joints[`${side}_ankle`];
    const ring = Array.from({ length: 25 }, (_, step) => [x + 0.13 * Math.cos((step * Math.PI) / 12), y + 0.13 * Math.sin((step * Math.PI) / 12), floor]);
    if (scene.planted[foot]) line(ring, COLOURS.contact, 0.012);
  });
  if (simulated) {
    for (const bone of simulated.bones) line(bone.map((name) => simulated.joints[name]), COLOURS.simulated, 0.09);
    dot(simulated.joints.head, COLOURS.simulated, 0.2);
    drawForces(line, scene);
  }
  line([centre, onFloor(centre)], COLOURS.middle, 0.005, [3, 4]);
  dot(onFloor(centre), COLOURS.middle, 0.035);

  const colourOf = (name, isFaulty) => (isFaulty ? COLOURS.fault : (COLOURS[name.split("_")[0]] ?? COLOURS.middle));
  const nearness = (bone) => project(body.joints[bone[0]])[2] + project(body.joints[bone[1]])[2];
  for (const bone of body.bones.toSorted((first, second) => nearness(first) - nearness(second))) {
    const isFaulty = bone.every(isMarked);
    line(bone.map((name) => body.joints[name]), colourOf(bone[1], isFaulty), isFaulty ? 0.045 : 0.025);
  }
  for (const [name, point] of Object.entries(body.joints)) dot(point, colourOf(name, isMarked(name)), name === "head" ? 0.11 : isMarked(name) ? 0.07 : 0.04);
}

/** Draw the floor's grid. It stays with the floor, or runs with its belt, so that feet which slide can be seen to. */
function drawFloor(line, { centre, floor, travel }) {
  const [x, y] = [0, 1].map((axis) => travel[axis] + TILE_M * Math.round((centre[axis] - travel[axis]) / TILE_M));
  const reach = TILES * TILE_M;
  for (let offset = -reach; offset <= reach; offset += TILE_M) {
    line([[x + offset, y - reach, floor], [x + offset, y + reach, floor]], "#ccd3dc", 0.006);
    line([[x - reach, y + offset, floor], [x + reach, y + offset, floor]], "#ccd3dc", 0.006);
  }
}

function drawForces(line, { simulated, forces }) {
  ["left", "right"].forEach((side, foot) => {
    const sole = simulated.joints[`${side}_heel`].map((value, axis) => (value + simulated.joints[`${side}_toe`][axis]) / 2);
    if (forces[foot][2] > 0.02) line([sole, sole.map((value, axis) => value + ARROW_M_PER_WEIGHT * forces[foot][axis])], COLOURS.contact, 0.018);
  });
}
