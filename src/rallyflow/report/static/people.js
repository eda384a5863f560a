// Events say at which end their hitter is. The match tells who that is.

const SLOTS = ["near", "far", "near2", "far2"];

/** The values that the `player` of an annotated hit may be given. */
export const slotsOf = (match) => SLOTS.slice(0, match?.isDoubles ? 4 : 2);

/** Who made a hit, such as "Ana, far end". Either partner may have an end's first slot, so doubles name the pair. */
export function hitterOf(match, { player, time }) {
  const slot = SLOTS.indexOf(player);
  if (slot < 0 || !match?.people) return player;
  const isSwapped = match.swaps.findLast(([from]) => from <= time)?.[1] ?? false;
  return `${match.teams[(slot % 2) ^ isSwapped]}, ${SLOTS[slot % 2]} end${slot > 1 ? ", the partner" : ""}`;
}
