import type { Node } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import type { Value } from "../../graph/value.ts";
import type { ElementType } from "../../tensor/element-type.ts";
import type { Definition } from "./definition.ts";
import { typeAttribute } from "./precision.ts";

/** The window is a0 - a1 cos(t) + a2 cos(2t). */
type Coefficients = readonly [a0: number, a1: number, a2: number];

const outputTypeOf = (node: Node): ElementType => typeAttribute(node, "output_datatype", () => "float32");

/** The angle of each sample: one turn over the size, or over one less for a symmetric window. */
function anglesOf(op: Primitives, node: Node, type: ElementType): Value {
  const size = op.cast(node.input(0), type);
  const one = op.scalar(1, type);
  const step = op.Div(op.scalar(2 * Math.PI, type), node.int("periodic") ? size : op.Sub(size, one));
  return op.Mul(op.call("Range", [op.scalar(0, type), size, one]), step);
}

function cosineSum(
  op: Primitives,
  node: Node,
  [a0, a1, a2]: Coefficients,
  type: ElementType,
  cosine: (angles: Value) => Value,
): Value {
  const angles = anglesOf(op, node, type);
  const term = (factor: number, at: Value): Value => op.Mul(op.scalar(factor, type), cosine(at));
  const twoTerms = op.Sub(op.scalar(a0, type), term(a1, angles));
  const window = a2 === 0 ? twoTerms : op.Add(twoTerms, term(a2, op.Mul(angles, op.scalar(2, type))));
  return op.cast(window, outputTypeOf(node));
}

const cosineWindow = (opType: string, coefficients: Coefficients): Definition => ({
  opType,
  example: { inputs: [{ shape: [], element: "int64" }] },
  documented: (op, node) => cosineSum(op, node, coefficients, "float32", (angles) => op.call("Cos", [angles])),
  corrected: {
    reason: "computes a float64 window in float32",
    applies: (_, node) => outputTypeOf(node) === "float64",
    // ONNX Runtime has a float64 Sin, and no such Cos.
    body: (op, node) =>
      cosineSum(op, node, coefficients, "float64", (angles) =>
        op.call("Sin", [op.Add(angles, op.scalar(Math.PI / 2, "float64"))]),
      ),
  },
});

export const blackmanWindow = cosineWindow("BlackmanWindow", [0.42, 0.5, 0.08]);

export const hammingWindow = cosineWindow("HammingWindow", [25 / 46, 21 / 46, 0]);

export const hannWindow = cosineWindow("HannWindow", [0.5, 0.5, 0]);
