// @ts-check
// The geometry of editing regions. A box is [left, top, right, bottom], as shares of its page.

const TOUCHING = 0.012;
const SMALLEST = 0.01;
const SLIVER = 0.015;

/** @type {(one: number[], other: number[], axis: number) => number} */
const overlap = (one, other, axis) =>
  Math.min(one[axis + 2], other[axis + 2]) - Math.max(one[axis], other[axis]);

/** @type {(region: Region, side: number, to: number) => Region} */
function withSide(region, side, to) {
  const box = /** @type {Region["box"]} */ ([...region.box]);
  box[side] = to;
  return { ...region, box, sure: true };
}

/**
 * Where two regions meet, the boundary is one, and both follow it.
 * @type {(regions: Region[], at: number, side: number, to: number) => Region[]}
 */
export function withEdgeMoved(regions, at, side, to) {
  const [moved, facing] = [regions[at], (side + 2) % 4];
  const neighbours = regions.filter(
    (one) =>
      one !== moved &&
      one.page === moved.page &&
      Math.abs(one.box[facing] - moved.box[side]) < TOUCHING &&
      overlap(one.box, moved.box, 1 - (side % 2)) > SMALLEST,
  );
  const [own, theirs] = [[moved.box[facing]], neighbours.map((one) => one.box[side])];
  const [lows, highs] = side < 2 ? [theirs, own] : [own, theirs];
  const low = Math.max(0, ...lows.map((edge) => edge + SMALLEST));
  const place = Math.min(Math.max(to, low), 1, ...highs.map((edge) => edge - SMALLEST));
  return regions.map((one) =>
    one === moved ? withSide(one, side, place) : neighbours.includes(one) ? withSide(one, facing, place) : one,
  );
}

/**
 * A new region takes its strip from those that it lies across, so one stroke divides two answers that ran together.
 * @type {(regions: Region[], drawn: Region) => Region[]}
 */
export function withDrawn(regions, drawn) {
  const kept = regions.flatMap((one) => {
    const [across, down] = [0, 1].map((axis) => overlap(one.box, drawn.box, axis));
    if (one.page !== drawn.page || down <= 0 || across < 0.4 * (one.box[2] - one.box[0])) return [one];
    const parts = [withSide(one, 3, drawn.box[1]), withSide(one, 1, drawn.box[3])];
    return parts.filter(({ box }) => box[3] - box[1] > SLIVER);
  });
  return [...kept, drawn].sort((one, other) => one.page - other.page || one.box[1] - other.box[1]);
}
