import { bitsOf, type ElementType, isBigInteger, isFloat } from "../../tensor/element-type.ts";
import { sameShape, type Tensor } from "../../tensor/tensor.ts";
import { type Call, invalid, type Kernel, type KernelTable } from "../kernel.ts";
import { resolveAxis } from "../loops/axes.ts";
import { broadcastShape, broadcastStrides, forEachPair, zipElements, zipFloat64 } from "../loops/broadcast.ts";
import { copyRows, type Element, elementsOf, float64Copy, mapElements, narrowed, reshaped } from "../loops/elements.ts";
import { copyView } from "../loops/strides.ts";
import { combineWithSimd } from "../simd/elementwise.ts";
import { Operation } from "../simd/operation.ts";

/** One operation for each way of holding numbers. Storing an integer result truncates and wraps it. */
export interface Arithmetic {
  readonly real: (a: number, b: number) => number;
  readonly big: (a: bigint, b: bigint) => bigint;
  /** For integers of at most 32 bits, where `real` would lose their low bits. */
  readonly integer?: (a: number, b: number) => number;
  readonly simd?: Operation;
}

export const addition: Arithmetic = { real: (a, b) => a + b, big: (a, b) => a + b, simd: Operation.Add };

export const multiplication: Arithmetic = {
  real: (a, b) => a * b,
  big: (a, b) => a * b,
  integer: Math.imul,
  simd: Operation.Multiply,
};

// biome-ignore lint/complexity/useMathMinMax: Math.max does not take bigints
export const maximum: Arithmetic = { real: Math.max, big: (a, b) => (a > b ? a : b), simd: Operation.Maximum };

// biome-ignore lint/complexity/useMathMinMax: Math.min does not take bigints
export const minimum: Arithmetic = { real: Math.min, big: (a, b) => (a < b ? a : b), simd: Operation.Minimum };

// The standard leaves an integer division by zero undefined. Here it gives 0, as it does in NumPy.
const division: Arithmetic = { real: (a, b) => a / b, big: (a, b) => (b === 0n ? 0n : a / b), simd: Operation.Divide };

const truncatedRemainder: Arithmetic = { real: (a, b) => a % b, big: (a, b) => (b === 0n ? 0n : a % b) };

const flooredRemainder: Arithmetic = {
  real: (a, b) => (a % b === 0 ? 0 * Math.sign(b) : a < 0 !== b < 0 ? (a % b) + b : a % b),
  big: (a, b) => (b === 0n ? 0n : ((a % b) + b) % b),
};

/** The form of an operation for one type. It is typed for numbers, though it takes whatever that type holds. */
export function numeric({ real, big, integer = real }: Arithmetic, type: ElementType): Arithmetic["real"] {
  return isBigInteger(type) ? (big as unknown as Arithmetic["real"]) : isFloat(type) ? real : integer;
}

function combine(operation: Arithmetic, a: Tensor, b: Tensor): Tensor {
  const fast = operation.simd !== undefined && combineWithSimd(operation.simd, a, b);
  if (fast) return fast;
  if (a.type === "float64") return zipFloat64(a, b, operation.real);
  return zipElements(a, b, a.type, numeric(operation, a.type));
}

/** Appends axes of size 1, so that the first axis of `operand` meets `axis` of `target`. */
export function alignAt(operand: Tensor, target: Tensor, axis: number): Tensor {
  if (operand.data.length === 1) return reshaped(operand, []);
  const added = target.shape.length - resolveAxis(axis, target.shape.length) - operand.shape.length;
  if (added < 0) invalid(`shape [${operand.shape}] does not fit into [${target.shape}] at axis ${axis}`);
  return reshaped(operand, [...operand.shape, ...new Array<number>(added).fill(1)]);
}

function requireSameShape({ node }: Call, a: Tensor, b: Tensor): void {
  if (sameShape(a.shape, b.shape)) return;
  invalid(`${node.opType} at opset ${node.opset} does not broadcast [${a.shape}] and [${b.shape}]`);
}

/** Before opset 7 only the second operand broadcasts, and only when the node asks for it. */
function operandsOf(call: Call): [Tensor, Tensor] {
  const { node } = call;
  const [a, b] = [call.tensor(0), call.tensor(1)];
  if (node.opset >= 7) return [a, b];
  if (node.int("broadcast") === 0) {
    requireSameShape(call, a, b);
    return [a, b];
  }
  const aligned = alignAt(b, a, node.int("axis", Math.max(0, a.shape.length - b.shape.length)));
  broadcastStrides(aligned.shape, a.shape);
  return [a, aligned];
}

const arithmetic =
  (operation: Arithmetic): Kernel =>
  (call) =>
    combine(operation, ...operandsOf(call));

const predicate =
  (holds: (a: Element, b: Element) => boolean): Kernel =>
  (call) =>
    zipElements(...operandsOf(call), "bool", (a, b) => Number(holds(a, b)));

function variadicOperands(call: Call): Tensor[] {
  const operands = call.inputs.map((_, i) => call.tensor(i));
  if (call.node.opset < 8) for (const operand of operands) requireSameShape(call, operands[0], operand);
  return operands;
}

const fold = (operation: Arithmetic, operands: readonly Tensor[]): Tensor =>
  operands.reduce((total, operand) => combine(operation, total, operand));

function integerPower(base: bigint, exponent: bigint): bigint {
  if (exponent < 0n) return base === 1n || base === -1n ? base ** (-exponent % 2n) : 0n;
  let power = 1n;
  for (let square = base, rest = exponent; rest > 0n; rest >>= 1n, square = BigInt.asIntN(64, square * square)) {
    if (rest & 1n) power = BigInt.asIntN(64, power * square);
  }
  return power;
}

/** As C's `pow`: JavaScript makes NaN of 1 to the power of NaN, and of ±1 to an infinite power. */
function realPower(base: number, exponent: number): number {
  if (exponent === 2) return base * base;
  return base === 1 || (base === -1 && Math.abs(exponent) === Infinity) ? 1 : base ** exponent;
}

function power(base: Tensor, exponent: Tensor): Tensor {
  const { type } = base;
  const isSquare = exponent.data.length === 1 && Number(exponent.data[0]) === 2;
  if (isSquare && type === "float32") {
    return reshaped(combine(multiplication, base, base), broadcastShape(base.shape, exponent.shape));
  }
  if (isFloat(type) || isFloat(exponent.type)) {
    return narrowed(zipFloat64(float64Copy(base), float64Copy(exponent), realPower), type);
  }
  return zipElements(base, exponent, type, (a, b) => {
    const exact = integerPower(BigInt(a), BigInt(b));
    return isBigInteger(type) ? exact : Number(BigInt.asIntN(32, exact));
  });
}

/** An amount that is negative or past the width moves all bits out. A right shift fills with the sign. */
function shiftOf(direction: string, bits: number): Arithmetic {
  const fits = (amount: Element): boolean => Number(amount) >= 0 && Number(amount) < bits;
  if (direction === "LEFT") {
    return { real: (a, b) => (fits(b) ? a << b : 0), big: (a, b) => (fits(b) ? a << b : 0n) };
  }
  if (direction !== "RIGHT") invalid(`BitShift has no direction "${direction}"`);
  return { real: (a, b) => Math.floor(a / 2 ** (fits(b) ? b : bits)), big: (a, b) => a >> (fits(b) ? b : 64n) };
}

export const binaryKernels: KernelTable = {
  Add: arithmetic(addition),
  Sub: arithmetic({ real: (a, b) => a - b, big: (a, b) => a - b, simd: Operation.Subtract }),
  Mul: arithmetic(multiplication),
  Div: arithmetic(division),
  Mod: (call) => combine(call.node.int("fmod") ? truncatedRemainder : flooredRemainder, ...operandsOf(call)),
  Pow: (call) => power(...operandsOf(call)),

  BitwiseAnd: arithmetic({ real: (a, b) => a & b, big: (a, b) => a & b }),
  BitwiseOr: arithmetic({ real: (a, b) => a | b, big: (a, b) => a | b }),
  BitwiseXor: arithmetic({ real: (a, b) => a ^ b, big: (a, b) => a ^ b }),
  BitShift: ({ node, tensor }) =>
    combine(shiftOf(node.string("direction"), bitsOf(tensor(0).type)), tensor(0), tensor(1)),

  And: predicate((a, b) => a !== 0 && b !== 0),
  Or: predicate((a, b) => a !== 0 || b !== 0),
  Xor: predicate((a, b) => (a !== 0) !== (b !== 0)),
  Equal: predicate((a, b) => a === b),
  Greater: predicate((a, b) => a > b),
  GreaterOrEqual: predicate((a, b) => a >= b),
  Less: predicate((a, b) => a < b),
  LessOrEqual: predicate((a, b) => a <= b),

  StringConcat: ({ tensor }) => zipElements<string>(tensor(0), tensor(1), "string", (a, b) => a + b),

  Max: (call) => fold(maximum, variadicOperands(call)),
  Min: (call) => fold(minimum, variadicOperands(call)),
  Sum: (call) => fold(addition, variadicOperands(call)),

  Mean(call) {
    const operands = variadicOperands(call);
    const sum = fold(addition, operands.map(float64Copy));
    return mapElements(sum, operands[0].type, (total: number) => total / operands.length);
  },

  Where({ tensor }) {
    const [condition, chosen, other] = [tensor(0), tensor(1), tensor(2)];
    const shape = broadcastShape(broadcastShape(condition.shape, chosen.shape), other.shape);
    const result = copyView(other, shape, broadcastStrides(other.shape, shape));
    const [holds, read, written] = [elementsOf(condition), elementsOf(chosen), elementsOf(result)];
    forEachPair(shape, condition, chosen, (start, count, at, step, from, fromStep) => {
      if (step === 0) {
        if (holds[at]) copyRows(chosen, from, 0, fromStep, result, start, 0, 1, count);
      } else for (let i = 0; i < count; i++) if (holds[at + i]) written[start + i] = read[from + i * fromStep];
    });
    return result;
  },
};
