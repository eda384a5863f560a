// The picture, enlarged where the user has clicked, or else at the ball, as near to the frame as one was seen.

import { freshContext } from "dom";
import { TRAIL_S } from "stage";

// The share of the picture's longer side that the magnifier shows.
const MAGNIFIED_SHARE = 1 / 9;

export function connectMagnifier(canvas, stage) {
  const { player, size } = stage;
  let pointed = null;

  function middle(frame) {
    if (Math.abs(pointed?.frame - frame) <= TRAIL_S * player.clock.fps) return pointed.place;
    const ball = [...stage.around(frame)].map((other) => stage.chunks?.ball(other)).find(Boolean);
    const [event] = stage.eventsNear(frame);
    return ball ?? (event && stage.placeOf(event)) ?? size.map((side) => side / 2);
  }

  function draw() {
    const [[x, y], side, context] = [middle(player.shown), MAGNIFIED_SHARE * Math.max(...size), freshContext(canvas)];
    context.scale(canvas.clientWidth / side, canvas.clientHeight / side);
    context.drawImage(player.video, side / 2 - x - 0.5, side / 2 - y - 0.5, ...size);
  }

  stage.canvas.onclick = (click) => {
    pointed = { frame: player.frame, place: stage.toPicture(click) };
    stage.draw();
  };
  stage.addEventListener("drawn", draw);
}
