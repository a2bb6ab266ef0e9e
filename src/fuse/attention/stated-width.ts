import { refuse } from "../../diagnostics/error.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import { asTensorType } from "../../tensor/value-type.ts";
import { standardName } from "../view/operators.ts";

const DEEPEST_SEARCH = 4;

/** Whether the last size follows from declarations and stored shapes, with no arithmetic on sizes. */
function statesWidth(value: Value | undefined, width: number, depth = 0): boolean {
  const shape = asTensorType(value?.declared)?.shape ?? value?.initializer?.shape;
  if (shape?.at(-1) === width) return true;
  const node = value?.producer;
  if (!node || depth === DEEPEST_SEARCH) return false;
  const states = (input: Value | undefined): boolean => statesWidth(input, width, depth + 1);
  switch (standardName(node)) {
    case "Constant":
      return node.attributes[0]?.kind === "tensor" && node.attributes[0].value.shape.at(-1) === width;
    case "MatMul":
      return states(node.inputs[1]);
    case "Add":
    case "Mul":
      return width > 1 && node.inputs.some(states);
    case "Cast":
    case "Identity":
      return states(node.inputs[0]);
    default:
      return false;
  }
}

/**
 * The values for an Attention. Where they have rank 3 and onnx 1.22 cannot infer their width, it gives the result a
 * width of 0, and the checker and runtimes then reject the model. A Reshape tells it the width.
 */
export function withStatedWidth(op: Primitives, values: Value): Value {
  const shape = op.facts.shape(values);
  if (shape?.length !== 3) return values;
  const width = shape[2];
  if (typeof width !== "number") refuse("unknown-size", "values of rank 3 need a fixed width");
  return statesWidth(values, width) ? values : op.Reshape(values, [0, 0, width]);
}
