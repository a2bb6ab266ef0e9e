import type { Node } from "../../graph/node.ts";
import { sameShape, type Tensor } from "../../tensor/tensor.ts";
import { type Call, invalid, type Kernel, type KernelTable } from "../kernel.ts";
import { broadcastStrides, zipElements } from "../loops/broadcast.ts";
import { type Element, soleElement } from "../loops/elements.ts";
import { activateWithSimd, combineScalarWithSimd, combineWithSimd } from "../simd/elementwise.ts";
import { Activation, Operation } from "../simd/operation.ts";
import { alignAt, multiplication, numeric } from "./binary.ts";
import { erfc, sigmoid, softplus } from "./special-functions.ts";
import { mapNumbers, type RealFunction, unary } from "./unary.ts";

/** An activation whose float attributes follow `x` as arguments. */
export const parametric =
  (names: readonly string[], apply: (x: number, first: number, second: number) => number): Kernel =>
  ({ node, tensor }) => {
    const [first, second] = names.map((name) => node.float(name));
    return mapNumbers(tensor(0), (x) => apply(x, first, second));
  };

const clampToUnit: RealFunction = (x) => Math.max(0, Math.min(1, x));

function geluOf(node: Node): RealFunction {
  const approximate = node.string("approximate");
  if (approximate === "none") return (x) => 0.5 * x * erfc(-x * Math.SQRT1_2);
  if (approximate !== "tanh") invalid(`Gelu has no approximation "${approximate}"`);
  // (1 + tanh u) / 2 is sigmoid(2u), which does not cancel for negative u.
  return (x) => x * sigmoid(2 * Math.sqrt(2 / Math.PI) * (x + 0.044715 * x * x * x));
}

/** An omitted bound is no bound. */
function clipBound({ node, optional }: Call, name: string, index: number): Element | undefined {
  const input = optional(index);
  return input ? soleElement(input, name) : node.attribute(name) && node.float(name);
}

/** Before opset 7, a vector of slopes runs along the channels. */
function slopeOf({ node, tensor }: Call): Tensor {
  const [x, slope] = [tensor(0), tensor(1)];
  const isPerChannel = slope.shape.length === 1 && slope.shape[0] === x.shape[1];
  return node.opset < 7 && (isPerChannel || slope.data.length === 1) ? alignAt(slope, x, 1) : slope;
}

export const activationKernels: KernelTable = {
  Celu: parametric(["alpha"], (x, alpha) => Math.max(0, x) + Math.min(0, alpha * Math.expm1(x / alpha))),
  Elu: parametric(["alpha"], (x, alpha) => (x < 0 ? alpha * Math.expm1(x) : x)),
  Gelu: ({ node, tensor }) => mapNumbers(tensor(0), geluOf(node)),
  Mish: unary((x) => x * Math.tanh(softplus(x))),
  Selu: parametric(["alpha", "gamma"], (x, alpha, gamma) => gamma * (x > 0 ? x : alpha * Math.expm1(x))),
  Softplus: unary(softplus),
  Softsign: unary((x) => x / (1 + Math.abs(x))),
  Swish: parametric(["alpha"], (x, alpha) => x * sigmoid(alpha * x)),
  ThresholdedRelu: parametric(["alpha"], (x, alpha) => (x > alpha ? x : 0)),

  SwiGLU({ node, tensor }) {
    const [gate, value, alpha] = [tensor(0), tensor(1), node.float("alpha")];
    if (!sameShape(gate.shape, value.shape)) invalid(`SwiGLU does not broadcast [${gate.shape}] and [${value.shape}]`);
    return zipElements<number>(gate, value, gate.type, (a, b) => a * sigmoid(alpha * a) * b);
  },

  Relu(call) {
    const x = call.tensor(0);
    return (
      combineScalarWithSimd(Operation.Rectify, x, 0) ??
      mapNumbers(
        x,
        (element) => Math.max(element, 0),
        (element) => (element < 0n ? 0n : element),
      )
    );
  },

  HardSigmoid({ node, tensor }) {
    const [x, alpha, beta] = [tensor(0), node.float("alpha"), node.float("beta")];
    return (
      activateWithSimd(Activation.HardSigmoid, x, alpha, beta) ??
      mapNumbers(x, (element) => clampToUnit(alpha * element + beta))
    );
  },

  HardSwish: ({ tensor }) =>
    activateWithSimd(Activation.HardSwish, tensor(0), 1 / 6, 0.5) ??
    mapNumbers(tensor(0), (x) => x * clampToUnit(x / 6 + 0.5)),

  LeakyRelu({ node, tensor }) {
    const alpha = node.float("alpha");
    return (
      combineScalarWithSimd(Operation.ScaleNegative, tensor(0), alpha) ??
      mapNumbers(tensor(0), (x) => (x < 0 ? alpha * x : x))
    );
  },

  PRelu(call) {
    const [x, slope] = [call.tensor(0), slopeOf(call)];
    broadcastStrides(slope.shape, x.shape);
    const multiply = numeric(multiplication, x.type);
    return (
      combineWithSimd(Operation.ScaleNegative, x, slope) ??
      zipElements<number>(x, slope, x.type, (element, factor) => (element < 0 ? multiply(element, factor) : element))
    );
  },

  Shrink({ node, tensor }) {
    const [threshold, bias] = [node.float("lambd"), node.float("bias")];
    const exact = (x: bigint): bigint => (x < -threshold ? x + BigInt(bias) : x > threshold ? x - BigInt(bias) : 0n);
    const shrink: RealFunction = (x) => (x < -threshold ? x + bias : x > threshold ? x - bias : 0);
    return mapNumbers(tensor(0), shrink, Number.isInteger(bias) ? exact : undefined);
  },

  Clip(call) {
    const [low, high] = [clipBound(call, "min", 1), clipBound(call, "max", 2)];
    const raised = combineScalarWithSimd(Operation.RaiseTo, call.tensor(0), Number(low ?? -Infinity));
    const clipped = raised && combineScalarWithSimd(Operation.LowerTo, raised, Number(high ?? Infinity));
    if (clipped) return clipped;
    const clip = <Item extends Element>(element: Item): Item => {
      const atLeastLow = low !== undefined && element < low ? low : element;
      return (high !== undefined && atLeastLow > high ? high : atLeastLow) as Item;
    };
    return mapNumbers(call.tensor(0), clip, clip);
  },
};
