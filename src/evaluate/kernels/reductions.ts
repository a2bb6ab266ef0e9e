import { type ElementType, integerRange, isBigInteger, isFloat } from "../../tensor/element-type.ts";
import { integersBetween } from "../../tensor/indices.ts";
import { blank, type Tensor, tensorOf, zeros } from "../../tensor/tensor.ts";
import { offsetTable } from "../dense/matrix.ts";
import { numbersIn } from "../dense/operands.ts";
import { invalid, type Kernel, type KernelTable } from "../kernel.ts";
import { listArgument, resolveAxis } from "../loops/axes.ts";
import { cloned, elementsOf, filled, float64Copy, narrowed, reshaped, soleNumber } from "../loops/elements.ts";
import { Lanes, reducedShape } from "../loops/lanes.ts";
import { stridesOf } from "../loops/strides.ts";
import { reduceWithSimd } from "../simd/columns.ts";
import { Reduction } from "../simd/operation.ts";
import { FEWEST_OPERATIONS } from "../simd/workspace.ts";
import { type Arithmetic, addition, maximum, minimum, multiplication, numeric } from "./binary.ts";
import { absoluteBig } from "./unary.ts";

export function sumOf(lane: Float64Array): number {
  let sum = 0;
  for (let i = 0; i < lane.length; i++) sum += lane[i];
  return sum;
}

export function sumOfSquares(lane: Float64Array): number {
  let sum = 0;
  for (let i = 0; i < lane.length; i++) sum += lane[i] * lane[i];
  return sum;
}

export function largestOf(lane: Float64Array): number {
  let largest = -Infinity;
  for (let i = 0; i < lane.length; i++) largest = Math.max(largest, lane[i]);
  return largest;
}

/** Scales the lane where its squares would overflow or vanish. */
function euclideanNorm(lane: Float64Array): number {
  const plain = Math.sqrt(sumOfSquares(lane));
  if (plain > 1e-140 && plain < Infinity) return plain;
  const scale = largestOf(lane.map(Math.abs));
  return scale > 0 && scale < Infinity ? scale * Math.sqrt(sumOfSquares(lane.map((x) => x / scale))) : plain;
}

function logSumExp(lane: Float64Array): number {
  const largest = largestOf(lane);
  if (!Number.isFinite(largest)) return largest;
  return largest + Math.log(lane.reduce((sum, x) => sum + Math.exp(x - largest), 0));
}

type RealReducer = (lane: Float64Array) => number;
type ExactReducer = (lane: readonly bigint[], type: ElementType) => bigint;

function reduceLanes({ tensor, count, length }: Lanes, real: RealReducer, exact: ExactReducer | undefined): Tensor {
  const { type, data } = tensor;
  if (exact && !isFloat(type)) {
    const results = zeros("int64", [count]) as Tensor<BigInt64Array>;
    for (let i = 0; i < count; i++) {
      const lane = Array.from({ length }, (_, j) => BigInt(data[i * length + j]));
      results.data[i] = exact(lane, type);
    }
    return tensorOf(type, [count], results.data);
  }
  const [wide, results] = [float64Copy(tensor).data, zeros("float64", [count])];
  for (let i = 0; i < count; i++) results.data[i] = real(wide.subarray(i * length, (i + 1) * length));
  return narrowed(results, type);
}

/** Reads `x` where it lies, as a matrix with a column for each lane. Undefined where JavaScript should do it. */
function reduceAsColumns(kind: Reduction, x: Tensor, axes: readonly number[]): Tensor | undefined {
  if (x.type !== "float32" || x.data.length < FEWEST_OPERATIONS) return undefined;
  const strides = stridesOf(x.shape);
  const rows = offsetTable(
    x.shape.map((extent, axis) => (axes.includes(axis) ? extent : 1)),
    strides,
  );
  const columns = offsetTable(reducedShape(x.shape, axes, true), strides);
  const result = blank(x.type, [columns.length]);
  const divisors = kind === Reduction.Average ? numbersIn(filled("float64", result.shape, rows.length)) : undefined;
  return reduceWithSimd(kind, { data: x.data, start: 0, rows, columns }, numbersIn(result), divisors)
    ? result
    : undefined;
}

/** Floats are reduced in float64. So are integers, unless there is an `exact` form. */
const reduction =
  (real: RealReducer, exact?: ExactReducer, simd?: Reduction): Kernel =>
  (call) => {
    const { node } = call;
    const x = call.tensor(0);
    const listed = (listArgument(call, "axes", 1) ?? []).map((axis) => resolveAxis(axis, x.shape.length));
    const reducesAll = listed.length === 0 && node.int("noop_with_empty_axes", 0) === 0;
    const axes = reducesAll ? integersBetween(0, x.shape.length) : [...new Set(listed)];
    const reduced =
      (simd !== undefined && reduceAsColumns(simd, x, axes)) || reduceLanes(new Lanes(x, axes), real, exact);
    return reshaped(reduced, reducedShape(x.shape, axes, node.int("keepdims") !== 0));
  };

const exactSum = (lane: readonly bigint[]): bigint => lane.reduce(addition.big, 0n);

const boundsOf = (type: ElementType): readonly [bigint, bigint] => (type === "bool" ? [0n, 1n] : integerRange(type));

/** The position of the extreme in each lane. A NaN beats every number, as it does in ReduceMax and ReduceMin. */
export function extremePositions(lanes: Lanes, wanted: "largest" | "smallest", takesLast: boolean): number[] {
  const { count, length } = lanes;
  if (length === 0 && count > 0) invalid("an empty axis has no largest or smallest element");
  const data = elementsOf(lanes.tensor);
  return Array.from({ length: count }, (_, lane) => {
    let best = takesLast ? length - 1 : 0;
    for (let step = 1; step < length && !Number.isNaN(data[lane * length + best]); step++) {
      const position = takesLast ? length - 1 - step : step;
      const [element, leader] = [data[lane * length + position], data[lane * length + best]];
      if (!(wanted === "largest" ? element <= leader : element >= leader)) best = position;
    }
    return best;
  });
}

const argExtreme =
  (wanted: "largest" | "smallest"): Kernel =>
  ({ node, tensor }) => {
    const lanes = new Lanes(tensor(0), [resolveAxis(node.int("axis"), tensor(0).shape.length)]);
    const positions = extremePositions(lanes, wanted, node.int("select_last_index", 0) !== 0);
    return tensorOf("int64", node.int("keepdims") ? lanes.keptShape : lanes.otherShape, positions);
  };

const cumulative =
  (operation: Arithmetic, identity: number): Kernel =>
  ({ node, tensor }) => {
    const { type, shape } = tensor(0);
    const lanes = new Lanes(tensor(0), [resolveAxis(soleNumber(tensor(1), "axis"), shape.length)]);
    const [isExclusive, isReversed] = [node.int("exclusive") !== 0, node.int("reverse") !== 0];
    const result = isFloat(type) ? float64Copy(lanes.tensor) : cloned(lanes.tensor);
    const [data, combine, { length }] = [elementsOf<number>(result), numeric(operation, type), lanes];
    const initial = (isBigInteger(type) ? BigInt(identity) : identity) as number;
    for (let start = 0; start < data.length; start += length) {
      let total = initial;
      for (let step = 0; step < length; step++) {
        const at = start + (isReversed ? length - 1 - step : step);
        const before = total;
        // Through the array, which wraps an integer total.
        data[at] = combine(total, data[at]);
        total = data[at];
        if (isExclusive) data[at] = before;
      }
    }
    return lanes.restore(isFloat(type) ? narrowed(result, type) : result);
  };

export const reductionKernels: KernelTable = {
  ReduceSum: reduction(sumOf, exactSum, Reduction.Sum),
  ReduceMean: reduction(
    (lane) => sumOf(lane) / lane.length,
    (lane) => exactSum(lane) / BigInt(Math.max(1, lane.length)),
    Reduction.Average,
  ),
  ReduceProd: reduction(
    (lane) => lane.reduce(multiplication.real, 1),
    (lane) => lane.reduce((product, x) => BigInt.asIntN(64, product * x), 1n),
  ),
  ReduceMax: reduction(largestOf, (lane, type) => lane.reduce(maximum.big, boundsOf(type)[0]), Reduction.Maximum),
  ReduceMin: reduction(
    (lane) => lane.reduce((least, x) => Math.min(least, x), Infinity),
    (lane, type) => lane.reduce(minimum.big, boundsOf(type)[1]),
    Reduction.Minimum,
  ),
  ReduceL1: reduction(
    (lane) => sumOf(lane.map(Math.abs)),
    (lane) => exactSum(lane.map(absoluteBig)),
  ),
  ReduceSumSquare: reduction(sumOfSquares, (lane) => exactSum(lane.map((x) => x * x))),
  ReduceL2: reduction(euclideanNorm),
  ReduceLogSum: reduction((lane) => Math.log(sumOf(lane))),
  ReduceLogSumExp: reduction(logSumExp),

  ArgMax: argExtreme("largest"),
  ArgMin: argExtreme("smallest"),

  CumSum: cumulative(addition, 0),
  CumProd: cumulative(multiplication, 1),
};
