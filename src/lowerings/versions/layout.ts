import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { staticCut } from "../../tensor/indices.ts";
import { zeros } from "../../tensor/tensor.ts";
import { combined, isStorable, joined, sizeAt, sizeOfAxes } from "../functions/sizes.ts";
import type { Body } from "../lowering.ts";
import { KEEP, needsNoAllowzero, reshaped, reshapedLike, reshapedWithoutAllowzero } from "../reshape.ts";
import { constantNumbers, fixedSize, frontAxis, range, sizeVector } from "../shapes.ts";
import { type Adapter, dynamic, restate, tooNew } from "./adapter.ts";

/** The parts of a Split as Slices, from the int64 vector at which each one ends. */
function slicedParts(op: Primitives, node: Node, endOf: (part: number, start: Value) => Value): Value[] {
  const axes = op.ints([node.int("axis")]);
  let start = op.ints([0]);
  return node.outputs.map((_, part) => {
    const end = endOf(part, start);
    const slice = op.Slice(node.input(0), start, end, axes);
    start = end;
    return slice;
  });
}

/** The lengths of a Split's parts, if they are the same in every run. */
export function partLengths(op: Primitives, node: Node): number[] | undefined {
  if (node.inputs[1]) return constantNumbers(op.facts, node.inputs[1]);
  const [size, count] = [fixedSize(op.facts, node.input(0), node.int("axis")), node.outputs.length];
  if (size === undefined) return undefined;
  const length = Math.ceil(size / count);
  return range(count).map((part) => Math.max(0, Math.min(length, size - part * length)));
}

export const splitAsSlices: Body = (op, node) => {
  const [data, sizes, count] = [node.input(0), node.inputs[1], node.outputs.length];
  const lengths = partLengths(op, node);
  let end = 0;
  if (lengths)
    return slicedParts(op, node, (part) => {
      end += lengths[part];
      return op.ints([end]);
    });
  if (sizes) return slicedParts(op, node, (part, start) => op.Add(start, op.Slice(sizes, [part], [part + 1])));
  const length = op.Div(op.Add(sizeVector(op, data, node.int("axis")), op.ints([count - 1])), op.ints([count]));
  return slicedParts(op, node, (part, start) => (part === 0 ? length : op.Add(start, length)));
};

/** `split` becomes an input. */
const splitSizes: Adapter = {
  operators: ["Split"],
  boundary: 13,
  up: {
    applies: (node) => node.attribute("split") !== undefined,
    body(op, node) {
      const split = node.require("ints", "split");
      return restate(op, node, [node.input(0), split.length > 0 ? op.ints(split) : undefined]);
    },
  },
  down: {
    applies: (node) => node.inputs.length > 1,
    body(op, node) {
      const sizes = node.inputs[1];
      const split = constantNumbers(op.facts, sizes);
      if (!sizes || split) return restate(op, node, [node.input(0)], { split: split?.length ? split : undefined });
      return splitAsSlices(op, node);
    },
  },
};

/** `num_outputs` is required without `split`, and lets the last part be shorter. */
const splitCount: Adapter = {
  operators: ["Split"],
  boundary: 18,
  up: {
    applies: (node) => !node.inputs[1],
    body(op, node) {
      const [data, count] = [node.input(0), node.outputs.length];
      const size = sizeAt(op, data, node.int("axis"));
      if (typeof size === "number" && size > 0) return restate(op, node, [data], { num_outputs: count });
      // ONNX Runtime refuses `num_outputs` for an empty axis.
      const length = combined(op, size, "Div", count);
      return restate(op, node, [
        data,
        op.ints(
          joined(
            op,
            node.outputs.map(() => length),
          ),
        ),
      ]);
    },
  },
  down: {
    applies: (node) => !node.inputs[1],
    body(op, node) {
      const split = partLengths(op, node);
      if (!split) return splitAsSlices(op, node);
      return restate(op, node, [
        node.input(0),
        split.every((length) => length === split[0]) ? undefined : op.ints(split),
      ]);
    },
  },
};

/** The bounds become inputs, and `steps` is new. */
export const sliceBounds: Adapter = {
  operators: ["Slice"],
  boundary: 10,
  up: {
    body: (op, node) =>
      op.Slice(node.input(0), node.require("ints", "starts"), node.require("ints", "ends"), node.ints("axes")),
  },
  down: {
    body(op, node) {
      const [starts, ends, axes, steps] = ["starts", "ends", "axes", "steps"].map((name, i) => {
        const input = node.inputs[i + 1];
        return input && (constantNumbers(op.facts, input) ?? dynamic(op, node, name));
      });
      if (!starts || !ends) return dynamic(op, node, "starts and ends");
      if (!steps || steps.every((step) => step === 1)) return op.Slice(node.input(0), starts, ends, axes);
      return starts.reduce((data, start, i) => {
        const axis = axes?.[i] ?? i;
        if (steps[i] === 1) return op.Slice(data, [start], [ends[i]], [axis]);
        const size = fixedSize(op.facts, node.input(0), axis);
        if (size === undefined || steps[i] === 0) return tooNew(op, "Slice with steps along an axis of unknown size");
        return op.call("Gather", [data, op.ints(steppedIndices(start, ends[i], steps[i], size))], { axis });
      }, node.input(0));
    },
  },
};

export function steppedIndices(start: number, end: number, step: number, size: number): number[] {
  const [first, count] = staticCut(size, [start, end, step]);
  return range(count).map((i) => first + i * step);
}

const sliceNegativeAxes: Adapter = {
  operators: ["Slice"],
  boundary: 11,
  down: {
    applies: (node, facts) =>
      node.inputs[3] !== undefined && !constantNumbers(facts, node.inputs[3])?.every((axis) => axis >= 0),
    isEvident: true,
    body(op, node) {
      const axes = constantNumbers(op.facts, node.inputs[3]) ?? dynamic(op, node, "axes");
      const counted = op.ints(axes.map((axis) => frontAxis(op, node.input(0), axis)));
      return restate(op, node, node.inputs.with(3, op.castLike(counted, node.input(1))));
    },
  },
};

export const shapeRange: Adapter = {
  operators: ["Shape"],
  boundary: 15,
  down: {
    applies: (node) => node.int("start") !== 0 || node.attribute("end") !== undefined,
    body: (op, node) => op.Slice(op.call("Shape", node.inputs), [node.int("start")], [node.int("end", Infinity)]),
  },
};

/** `allowzero` is new. Without it, a zero in the shape means "as in the input". */
export const reshapeZeros: Adapter = {
  operators: ["Reshape"],
  boundary: 14,
  down: {
    applies: (node, facts) =>
      node.int("allowzero") !== 0 && !needsNoAllowzero(facts, node.input(0), facts.dims(node.input(1))),
    body(op, node) {
      const [data, shape] = [node.input(0), node.input(1)];
      const known = op.known(shape);
      if (known?.includes(0)) return op.constant(zeros(op.elementOf(data), known));
      return reshapedWithoutAllowzero(op, data, shape);
    },
  },
};

/** `mode` is new; `CRD` takes the block from the last part of the channel index instead of the first. */
export const depthToSpaceMode: Adapter = {
  operators: ["DepthToSpace"],
  boundary: 11,
  down: {
    applies: (node) => node.string("mode") === "CRD",
    body(op, node) {
      const [data, blocksize] = [node.input(0), node.int("blocksize")];
      const [area, channels] = [blocksize ** 2, sizeAt(op, data, 1)];
      const depth = combined(op, channels, "Div", area);
      if (isStorable(channels) && typeof depth === "number") {
        const order = range(channels).map((i) => (i % depth) * area + Math.floor(i / depth));
        return restate(op, node, [op.call("Gather", [data, op.ints(order)], { axis: 1 })]);
      }
      const blocks = reshaped(op, data, [KEEP, depth, area, sizeOfAxes(op, data, 2)]);
      return restate(op, node, [reshapedLike(op, op.Transpose(blocks, [0, 2, 1, 3]), data)]);
    },
  },
};

export const layoutAdapters = (): Adapter[] => [
  splitSizes,
  splitCount,
  sliceBounds,
  sliceNegativeAxes,
  shapeRange,
  reshapeZeros,
  depthToSpaceMode,
];
