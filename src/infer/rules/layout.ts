import {
  add,
  divideDown,
  divideUp,
  isNonNegative,
  moreSpecific,
  multiply,
  product,
  subtract,
} from "../../tensor/dimension.ts";
import { type Dim, type Dims, differ, isStatic } from "../../tensor/value-type.ts";
import { broadcast } from "../broadcast.ts";
import { reject, shapeText } from "../contradiction.ts";
import { unknownDims } from "../fact.ts";
import { axisIn, distinctAxesIn, type ShapeRules, type Site } from "../site.ts";

/** The size that makes `others` hold as many elements as `shape`. */
function missingSize(shape: Dims, others: Dims): Dim {
  // Equal sizes cancel first, since a polynomial of several terms cannot be divided by.
  const remaining = [...shape];
  const divisors: Dim[] = [];
  for (const dim of others) {
    if (dim === undefined || dim === 0) return undefined;
    if (remaining.includes(dim)) remaining.splice(remaining.indexOf(dim), 1);
    else divisors.push(dim);
  }
  return divideDown(product(remaining), product(divisors));
}

function reshape(site: Site): Dims | undefined {
  const shape = site.shape(0);
  site.exactly(1, 1);
  const target = site.list("shape", 1);
  if (!target) return undefined;
  if (target.some((dim) => typeof dim === "number" && dim < -1) || target.indexOf(-1) !== target.lastIndexOf(-1)) {
    reject("invalid-argument", `cannot take ${shapeText(target)} as a shape`);
  }
  const copiesZeros = site.node.int("allowzero", 0) === 0;
  const rejectReshape = (from: Dims, code: "shape-mismatch" | "reshape-size" = "shape-mismatch"): never =>
    reject(code, `cannot turn ${shapeText(from)} into ${shapeText(target)}`);
  // A symbolic size is assumed not to be 0, which would copy the input's size instead.
  const result = target.map((dim, axis) => {
    if (dim !== 0 || !copiesZeros) return isNonNegative(dim) ? dim : undefined;
    return shape && axis >= shape.length ? rejectReshape(shape) : shape?.[axis];
  });
  if (!shape) return result;
  const open = result.indexOf(undefined);
  if (open >= 0) result[open] = missingSize(shape, result.toSpliced(open, 1));
  // Multiplying symbols out is slow, and only numbers can be told to differ.
  const isCountable = (dims: Dims): boolean => isStatic(dims) || dims.includes(0);
  if (isCountable(shape) && isCountable(result) && differ(product(shape), product(result)))
    rejectReshape(shape, open < 0 ? "reshape-size" : "shape-mismatch");
  return result;
}

function flatten(site: Site): Dims {
  const shape = site.shape(0);
  const axis = site.node.int("axis");
  if (!shape) return [axis === 0 ? 1 : undefined, undefined];
  const cut = axis === shape.length ? axis : axisIn(shape.length, axis);
  return [product(shape.slice(0, cut)), product(shape.slice(cut))];
}

function squeeze(site: Site): Dims | undefined {
  const shape = site.shape(0);
  if (!shape) return undefined;
  if (!site.hasList("axes", 1)) return isStatic(shape) ? shape.filter((dim) => dim !== 1) : undefined;
  const axes = site.staticList("axes", 1);
  if (!axes) return site.entries(1)?.length === 1 ? unknownDims(shape.length - 1) : undefined;
  // Runtimes disagree on whether an empty list means every axis or none.
  if (axes.length === 0) return isStatic(shape) && !shape.includes(1) ? shape : undefined;
  const removed = new Set(axes.map((axis) => axisIn(shape.length, axis)));
  for (const axis of removed) {
    if (differ(shape[axis], 1)) reject("shape-mismatch", `cannot remove axis ${axis} of ${shapeText(shape)}`);
  }
  return shape.filter((_, axis) => !removed.has(axis));
}

function unsqueeze(site: Site): Dims | undefined {
  const shape = site.shape(0);
  const axes = site.list("axes", 1);
  if (!shape || !axes) return undefined;
  const result = unknownDims(shape.length + axes.length);
  if (!result || !isStatic(axes)) return result;
  const added = distinctAxesIn(result.length, axes);
  let next = 0;
  return result.map((_, axis) => (added.includes(axis) ? 1 : shape[next++]));
}

function transpose(site: Site): Dims | undefined {
  const order = site.node.ints("perm");
  if (!order) return site.shape(0)?.toReversed();
  const shape = site.ranked(0, order.length, order.length);
  if (shape && order.some((axis) => axis < 0))
    site.check(() => reject("invalid-argument", "takes no negative axis in perm"));
  return distinctAxesIn(order.length, order).map((axis) => shape?.[axis]);
}

function concat(site: Site): Dims | undefined {
  const shapes = site.inputs.map((_, index) => site.shape(index));
  const first = shapes.find((shape) => shape);
  if (!first) return undefined;
  const joined = axisIn(first.length, site.node.int("axis", 1));
  let result = first.with(joined, 0);
  for (const shape of shapes) {
    const fits = shape?.length === first.length && !shape.some((dim, i) => i !== joined && differ(dim, result[i]));
    if (shape && !fits) {
      reject("shape-mismatch", `cannot join ${shapeText(first)} and ${shapeText(shape)} along axis ${joined}`);
    }
    result = result.map((dim, axis) => (axis === joined ? add : moreSpecific)(dim, shape?.[axis]));
  }
  return result;
}

function partSizes(site: Site, whole: Dim): Dims | undefined {
  const count = site.node.outputs.length;
  if (!site.hasList("split", 1)) {
    if (site.node.int("num_outputs", count) !== count) return undefined;
    const part = site.since < 18 ? divideDown(whole, count) : divideUp(whole, count);
    if (site.since < 18 && differ(multiply(part, count), whole)) {
      reject("shape-mismatch", `cannot cut a size of ${whole} into ${count} equal parts`);
    }
    const last = site.since < 18 ? part : subtract(whole, multiply(part, count - 1));
    return site.node.outputs.map((_, index) => (index === count - 1 ? last : part));
  }
  const sizes = site.list("split", 1);
  if (!sizes?.length) return undefined;
  if (sizes.length !== count) reject("invalid-argument", `has ${count} outputs for ${sizes.length} parts`);
  if (differ(sizes.reduce(add, 0), whole)) {
    reject("shape-mismatch", `cannot cut a size of ${whole} into ${shapeText(sizes)}`);
  }
  return sizes;
}

function split(site: Site): Dims | undefined {
  const shape = site.shape(0);
  if (site.since >= 18 && site.has(1) === (site.node.attribute("num_outputs") !== undefined))
    reject("invalid-argument", "needs either the input split or num_outputs, and not both");
  if (!shape) return undefined;
  const axis = axisIn(shape.length, site.node.int("axis", 0));
  const sizes = partSizes(site, shape[axis]);
  for (let i = 1; i < site.node.outputs.length; i++) site.setOutputShape(i, shape.with(axis, sizes?.[i]));
  return shape.with(axis, sizes?.[0]);
}

function tile(site: Site): Dims | undefined {
  if (site.since < 6) return unknownDims(site.shape(0)?.length);
  site.exactly(1, 1);
  const repeats = site.entries(1);
  const shape = repeats ? site.exactly(0, repeats.length) : site.shape(0);
  return shape?.map((dim, axis) => multiply(dim, repeats?.[axis]));
}

function pad(site: Site): Dims | undefined {
  const shape = site.shape(0);
  if (!shape) return undefined;
  if (site.isStored(1)) site.exactly(1, 1);
  const named = site.has(3) ? site.staticList("axes", 3) : [...shape.keys()];
  if (!named) return unknownDims(shape.length);
  const axes = distinctAxesIn(shape.length, named);
  const pads = site.list(site.since === 1 ? "paddings" : "pads", 1);
  if (pads && pads.length !== 2 * axes.length) {
    reject("invalid-argument", `needs ${2 * axes.length} pads, not ${pads.length}`);
  }
  return shape.map((dim, axis) => {
    const index = axes.indexOf(axis);
    return index < 0 ? dim : add(dim, add(pads?.[index], pads?.[index + axes.length]));
  });
}

function depthToSpace(site: Site): Dims {
  const [batch, channels, height, width] = site.exactly(0, 4);
  const block = site.node.int("blocksize");
  return [batch, divideDown(channels, block * block), multiply(height, block), multiply(width, block)];
}

function spaceToDepth(site: Site): Dims {
  const [batch, channels, height, width] = site.exactly(0, 4);
  const block = site.node.int("blocksize");
  return [batch, multiply(channels, block * block), divideDown(height, block), divideDown(width, block)];
}

/** The sizes in an input that is a shape. The official checker takes a stored one of any rank. */
function targetSizes(site: Site, index: number): Dims | undefined {
  if (!site.isStored(index)) site.check(() => site.exactly(index, 1));
  return site.entries(index);
}

/** The sizes that a Shape node lists. */
export const listedSizes = (site: Site): Dims | undefined =>
  site.shape(0)?.slice(site.node.int("start", 0), site.node.get("int", "end"));

export const layoutRules = (): ShapeRules => ({
  Concat: concat,
  ConstantOfShape: (site) => targetSizes(site, 0),
  DepthToSpace: depthToSpace,
  Expand: (site) => {
    const target = targetSizes(site, 1);
    // Some runtimes keep the input's size where the target is negative.
    return broadcast(
      site.shape(0),
      target?.map((dim) => (isNonNegative(dim) ? dim : undefined)),
    );
  },
  EyeLike: (site) => site.exactly(0, 2),
  Flatten: flatten,
  Pad: pad,
  Reshape: reshape,
  Shape: (site) => [listedSizes(site)?.length],
  Size: () => [],
  SpaceToDepth: spaceToDepth,
  Split: split,
  Squeeze: squeeze,
  Tile: tile,
  Transpose: transpose,
  Trilu: (site) => site.ranked(0, 2),
  Unsqueeze: unsqueeze,
});
