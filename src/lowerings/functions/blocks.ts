import { refuse } from "../../diagnostics/error.ts";
import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { reshaped } from "../reshape.ts";
import { choiceOf } from "./choice.ts";
import type { Definition } from "./definition.ts";
import { combined, type Size, sizeAt } from "./sizes.ts";

// The operators that move square blocks of pixels to the channel axis and back.

/** CRD takes the place in the block from the last part of the channel index. Versions without `mode` are DCR. */
const isDepthFirst = (node: Node): boolean =>
  node.get("string", "mode") !== undefined && choiceOf(node, "mode", ["DCR", "CRD"]) === "CRD";

function imageSizes(op: Primitives, image: Value): Size[] {
  const type = op.facts.element(image);
  if (op.opset < 5 && type && !op.accepts("Reshape", type))
    refuse("operator-too-new", `Reshape of ${type} needs opset 5`, "add --opset 7");
  return [0, 1, 2, 3].map((axis) => sizeAt(op, image, axis));
}

export const depthToSpace: Definition = {
  opType: "DepthToSpace",
  example: { inputs: [{ shape: [1, 8, 2, 3] }], settings: { blocksize: 2 } },
  documented(op, node) {
    const [x, block] = [node.input(0), node.int("blocksize")];
    const [batch, channels, height, width] = imageSizes(op, x);
    const depth = combined(op, channels, "Div", block * block);
    const moved = isDepthFirst(node)
      ? op.Transpose(reshaped(op, x, [batch, depth, block, block, height, width]), [0, 1, 4, 2, 5, 3])
      : op.Transpose(reshaped(op, x, [batch, block, block, depth, height, width]), [0, 3, 4, 1, 5, 2]);
    return reshaped(op, moved, [batch, depth, combined(op, height, "Mul", block), combined(op, width, "Mul", block)]);
  },
};

export const spaceToDepth: Definition = {
  opType: "SpaceToDepth",
  example: { inputs: [{ shape: [1, 2, 4, 6] }], settings: { blocksize: 2 } },
  documented(op, node) {
    const [x, block] = [node.input(0), node.int("blocksize")];
    const [batch, channels, height, width] = imageSizes(op, x);
    const [rows, columns] = [height, width].map((size) => combined(op, size, "Div", block));
    const blocks = reshaped(op, x, [batch, channels, rows, block, columns, block]);
    const moved = op.Transpose(blocks, isDepthFirst(node) ? [0, 1, 3, 5, 2, 4] : [0, 3, 5, 1, 2, 4]);
    return reshaped(op, moved, [batch, combined(op, channels, "Mul", block * block), rows, columns]);
  },
};
