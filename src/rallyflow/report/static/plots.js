// A motion's charts over time, from what charts.py writes. They are drawn at the screen's own width, so text keeps its size.

import { element, freshContext } from "dom";

const [LEFT_PX, RIGHT_PX, TOP_PX, BOTTOM_PX] = [42, 10, 6, 20];
const [X_TICK_APART_PX, Y_TICK_APART_PX] = [60, 24];
const [INK, GRID] = ["#586475", "#dce1e8"];
const FAILURE = { label: "failure", colour: "#c0392b" };

/** Round tick values for a chart's axis between two limits, up to a given count. */
function ticks([least, most], count) {
  const power = 10 ** Math.floor(Math.log10((most - least) / count));
  const step = power * [1, 2, 5, 10].find((factor) => (most - least) / (factor * power) <= count);
  const first = Math.ceil(least / step);
  return Array.from({ length: Math.floor(most / step) - first + 1 }, (_, index) => Number(((first + index) * step).toPrecision(12)));
}

function draw(canvas, { time, limits, curves, shading, levels }, moments, mark, unit) {
  const [context, width, height] = [freshContext(canvas), canvas.clientWidth - LEFT_PX - RIGHT_PX, canvas.clientHeight - TOP_PX - BOTTOM_PX];
  if (width <= 0) return;
  const x = (seconds) => LEFT_PX + (width * (seconds - time[0])) / (time[1] - time[0]);
  const y = (value) => TOP_PX + (height * (limits[1] - value)) / (limits[1] - limits[0]);
  const stroke = (points, strokeStyle, lineWidth, dashes = []) => {
    context.beginPath();
    points.forEach((point, index) => point && context[points[index - 1] ? "lineTo" : "moveTo"](...point));
    context.setLineDash(dashes);
    Object.assign(context, { strokeStyle, lineWidth }).stroke();
  };
  const across = (value) => time.map((seconds) => [x(seconds), y(value)]);
  const apart = width / (curves[0].values.length - 1);
  for (const { colour, values } of shading) {
    context.fillStyle = colour;
    values.forEach((isShaded, index) => isShaded && context.fillRect(Math.floor(LEFT_PX + Math.max(index - 0.5, 0) * apart), TOP_PX, Math.ceil(apart) + 1, height));
  }
  Object.assign(context, { font: "12px system-ui", fillStyle: INK, textAlign: "right" });
  for (const value of ticks(limits, height / Y_TICK_APART_PX)) {
    stroke(across(value), GRID, 1);
    context.fillText(value, LEFT_PX - 6, y(value) + 4);
  }
  context.textAlign = "center";
  for (const seconds of ticks(time, width / X_TICK_APART_PX)) context.fillText(`${seconds} ${unit}`, x(seconds), TOP_PX + height + 16);
  for (const { colour, values } of levels) stroke(across(values), colour, 1, [2, 3]);
  for (const { colour, values } of curves) stroke(values.map((value, index) => value !== null && [LEFT_PX + index * apart, y(value)]), colour, 1.5);
  for (const seconds of moments) stroke(limits.map((value) => [x(seconds), y(value)]), mark.colour, 1.5, [5, 4]);
}

/** A chart with its title, its legend and a `mark` at some `moments`. A click on it stops any player at that time, which a line then follows. */
export function plot(chart, moments, player, { mark = FAILURE, unit = "s" } = {}) {
  const [canvas, playhead, [start, end]] = [element("canvas", { role: "img", ariaLabel: chart.title }), element("div", { className: "playhead" }), chart.time];
  const key = ({ label, colour }) => element("span", {}, element("i", { style: `--own: ${colour}` }), ` ${label}`);
  const legend = [...chart.curves, ...chart.levels, ...chart.shading, ...(moments.length ? [mark] : [])];
  const width = () => canvas.clientWidth - LEFT_PX - RIGHT_PX;
  const follow = () => player?.clock && (playhead.style.left = `${LEFT_PX + (width() * (player.time - start)) / (end - start)}px`);
  new ResizeObserver(() => (draw(canvas, chart, moments, mark, unit), follow())).observe(canvas);
  player?.addEventListener("frame", follow);
  canvas.onclick = ({ offsetX }) => player?.clock && player.stopAt(player.clock.frameAt(start + ((end - start) * (offsetX - LEFT_PX)) / width()));
  const caption = element("figcaption", {}, element("b", {}, chart.title), ` ${chart.figure}`);
  return element("figure", { className: "plot" }, caption, element("div", {}, canvas, ...(player ? [playhead] : [])), element("p", { className: "legend" }, ...legend.map(key)));
}
