import { add, divideDown, isAtMost, multiply, subtract } from "../../tensor/dimension.ts";
import type { Dim, Dims } from "../../tensor/value-type.ts";
import { reject } from "../contradiction.ts";
import { unknownDims } from "../fact.ts";
import { axisIn, each, type ShapeRules, type Site } from "../site.ts";

/** The frequencies that a real signal of this length needs. */
const oneSided = (length: Dim): Dim => add(divideDown(length, 2), 1);

function dft(site: Site): Dims | undefined {
  const shape = site.ranked(0, 2);
  const isOneSided = site.node.int("onesided") !== 0;
  const isReal = isOneSided && site.node.int("inverse") !== 0;
  site.requireScalars();
  if (shape && isOneSided) site.fitting(0, shape.with(-1, isReal ? 2 : 1));
  const named = site.since < 20 ? site.node.int("axis") : site.has(2) ? site.scalar(2) : -2;
  if (!shape || typeof named !== "number") return unknownDims(shape?.length)?.with(-1, isReal ? 1 : 2);
  const axis = axisIn(shape.length, named);
  if (axis === shape.length - 1)
    reject("invalid-axis", "cannot transform the last axis, which holds the complex parts");
  const natural = isReal ? multiply(subtract(shape[axis], 1), 2) : shape[axis];
  const length = site.has(1) ? site.scalar(1) : natural;
  return shape.with(axis, isOneSided && !isReal ? oneSided(length) : length).with(-1, isReal ? 1 : 2);
}

function stft(site: Site): Dims {
  site.ranked(0, 2);
  site.requireScalars();
  const [windowLength] = site.fitting(2, [site.scalar(3)]);
  const length = site.has(3) ? site.scalar(3) : windowLength;
  const room = subtract(site.dim(0, 1), length);
  const step = site.scalar(1);
  const frames = isAtMost(room, -1) ? undefined : divideDown(add(room, step), step);
  return [site.dim(0, 0), frames, site.node.int("onesided") ? oneSided(length) : length, 2];
}

function cosineWindow(site: Site): Dims {
  site.requireScalars();
  const size = site.scalar(0);
  if (isAtMost(size, site.isStored(0) ? 0 : -1)) reject("invalid-argument", "needs a positive size");
  return [size];
}

function melWeights(site: Site): Dims {
  site.requireScalars();
  return [oneSided(site.scalar(1)), site.scalar(0)];
}

export const signalRules = (): ShapeRules => ({
  ...each("BlackmanWindow HammingWindow HannWindow", cosineWindow),
  DFT: dft,
  MelWeightMatrix: melWeights,
  STFT: stft,
});
