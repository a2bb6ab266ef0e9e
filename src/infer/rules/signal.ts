import { add, divideDown, isAtMost, multiply, subtract } from "../../tensor/dimension.ts";
import type { Dim, Dims } from "../../tensor/value-type.ts";
import { unknownDims } from "../fact.ts";
import { axisIn, each, type ShapeRule, type ShapeRules, type Site } from "../site.ts";

/** The frequencies that a real signal of this length needs. */
const oneSided = (length: Dim): Dim => add(divideDown(length, 2), 1);

function dft(site: Site): Dims | undefined {
  const shape = site.ranked(0, 2);
  const isOneSided = site.node.int("onesided") !== 0;
  const isReal = isOneSided && site.node.int("inverse") !== 0;
  const named = site.since < 20 ? site.node.int("axis") : site.has(2) ? site.scalar(2) : -2;
  if (!shape || typeof named !== "number") return unknownDims(shape?.length)?.with(-1, isReal ? 1 : 2);
  const axis = axisIn(shape.length, named);
  const natural = isReal ? multiply(subtract(shape[axis], 1), 2) : shape[axis];
  const length = site.has(1) ? site.scalar(1) : natural;
  return shape.with(axis, isOneSided && !isReal ? oneSided(length) : length).with(-1, isReal ? 1 : 2);
}

function stft(site: Site): Dims {
  const length = site.has(3) ? site.scalar(3) : site.dim(2, 0);
  const room = subtract(site.dim(0, 1), length);
  const step = site.scalar(1);
  const frames = isAtMost(room, -1) ? undefined : divideDown(add(room, step), step);
  return [site.dim(0, 0), frames, site.node.int("onesided") ? oneSided(length) : length, 2];
}

export const signalRules = (): ShapeRules => ({
  ...each<ShapeRule>("BlackmanWindow HammingWindow HannWindow", (site) => [site.scalar(0)]),
  DFT: dft,
  MelWeightMatrix: (site) => [oneSided(site.scalar(1)), site.scalar(0)],
  STFT: stft,
});
