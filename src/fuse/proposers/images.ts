import type { Facts } from "../../graph/facts.ts";
import { capturesOf } from "../../graph/graph.ts";
import type { Node, Ports } from "../../graph/node.ts";
import type { Ints, Primitives } from "../../graph/primitives.ts";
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

const GRID_ARITHMETIC = ["If", "Slice", "Transpose", "MatMul", "Concat", "Add", "Sub", "Mul", "Div", "Range"];

/** The values that a branch reads, or else a node's inputs. */
const sourcesOf = (node: Node): Ports => (node.is("If") ? capturesOf(node) : node.inputs);

/** The last product of matrices before the result. */
function transformationBehind(output: Value, core: Node): Node | undefined {
  const starts = core.is("If") ? capturesOf(core) : [output];
  return starts.map((start) => firstOf(nodesBehind(start, ["Transpose"]), "MatMul")).find((node) => node);
}

export const affineGrid: Finder = {
  opType: "AffineGrid",
  signs: ["Expand", "Range"],
  proposer: (facts) => ({
    roots: ["MatMul", "Transpose", "If"],
    propose(output, core) {
      const anchor = transformationBehind(output, core);
      const isMatrix = (value: Value | undefined): boolean => {
        const [, rows, columns, ...rest] = (value && facts.shape(value)) ?? [];
        return (rows === 2 || rows === 3) && columns === rows + 1 && rest.length === 0;
      };
      const factors = anchor?.inputs.flatMap((input) => [...(input?.producer ? sourcesOf(input.producer) : []), input]);
      const theta = factors?.find(isMatrix);
      if (!anchor || !theta) return [];
      const isSize = (value: Value | undefined): value is Value =>
        value !== undefined &&
        facts.element(value) === "int64" &&
        facts.shape(value)?.[0] === Number(facts.shape(theta)?.[1]) + 2;
      const sizes = anchor.inputs
        .flatMap((input) => (input ? nodesBehind(input, GRID_ARITHMETIC) : []))
        .filter((node) => node.is("Slice") || node.is("If"))
        .flatMap(sourcesOf)
        .filter(isSize);
      // Of a constant size, only the shape of the grid is left. The number of channels has no effect.
      const [batch, ...extents] = facts.shape(output)?.slice(0, -1) ?? [];
      const constant = [batch, 1, ...extents];
      const choices: Ints[] = sizes.length === 0 && isStatic(constant) ? [constant] : [...new Set(sizes)];
      return choices.flatMap((size) =>
        [0, 1].map((aligns) => ({
          outputs: [output],
          anchor,
          operands: (op: Primitives) => ({
            inputs: [innermost(theta), op.ints(size)],
            settings: { align_corners: aligns },
          }),
        })),
      );
    },
  }),
};
