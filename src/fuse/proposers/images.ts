import type { Facts } from "../../graph/facts.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { isStatic } from "../../tensor/value-type.ts";
import type { Finder, Operands } from "../proposal.ts";
import { innermost, producerOf } from "../view/operators.ts";
import { integersOf } from "../view/settings.ts";
import { firstOf, nodesBehind, withAndWithoutCasts } from "./walk.ts";

/** The wanted sizes are what the slice's ends add to its starts, or else the static shape of the result. */
function cropOperands(slice: Node, pad: Node, facts: Facts): ((op: Primitives) => Operands)[] {
  const data = pad.input(0);
  const wanted = producerOf(slice.inputs[2], "Add")?.inputs.find((input) => input !== slice.inputs[1]);
  const axes = slice.inputs[3] && integersOf(slice, "axes", facts);
  if (wanted)
    return withAndWithoutCasts([wanted]).map(([sizes]) => () => ({ inputs: [data, sizes], settings: { axes } }));
  const shape = slice.outputs[0] && facts.shape(slice.outputs[0]);
  return isStatic(shape) ? [(op) => ({ inputs: [data, op.ints(shape)] })] : [];
}

export const centerCropPad: Finder = {
  opType: "CenterCropPad",
  signs: ["Pad"],
  proposer: (facts) => ({
    roots: ["Slice"],
    propose(output, core) {
      const anchor = core.input(0).producer;
      if (!anchor?.is("Pad")) return [];
      return cropOperands(core, anchor, facts).map((operands) => ({ outputs: [output], anchor, operands }));
    },
  }),
};

const GRID_ARITHMETIC = ["Transpose", "Concat", "Add", "Sub", "Mul", "Div", "Range"];

/** The `size` input that the grid's points are computed from. */
function sizeBehind(points: Value): Value | undefined {
  return firstOf(nodesBehind(points, GRID_ARITHMETIC), "Slice")?.input(0);
}

export const affineGrid: Finder = {
  opType: "AffineGrid",
  signs: ["Range"],
  proposer: (facts) => ({
    roots: ["MatMul"],
    propose(output, core) {
      const transposed = producerOf(core.input(1), "Transpose");
      const rows = transposed && facts.shape(transposed.input(0))?.[1];
      const size = rows === 2 || rows === 3 ? sizeBehind(core.input(0)) : undefined;
      if (!transposed || !size) return [];
      const inputs = [innermost(transposed.input(0)), size];
      return [0, 1].map((aligns) => ({
        outputs: [output],
        anchor: core,
        operands: () => ({ inputs, settings: { align_corners: aligns } }),
      }));
    },
  }),
};
