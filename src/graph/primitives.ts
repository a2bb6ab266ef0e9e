import { refuse } from "../diagnostics/error.ts";
import { acceptsElement, signatureOf } from "../schema/signature.ts";
import { type ElementType, integerRange, isFloat } from "../tensor/element-type.ts";
import { numbersOf, scalarOf, type Tensor, tensorOf, vectorOf } from "../tensor/tensor.ts";
import { isStatic } from "../tensor/value-type.ts";
import { Builder, type Settings } from "./builder.ts";
import type { Facts } from "./facts.ts";
import type { Value } from "./value.ts";

/** Integers that are known now, or a value that holds them. */
export type Ints = readonly number[] | Value;

const [INT64_MIN, INT64_MAX] = integerRange("int64");

/** Numbers cannot hold the ends of the int64 range, which mean "to the end" in a Slice. */
function toInt64(value: number): bigint {
  if (value >= 2 ** 63) return INT64_MAX;
  if (value <= -(2 ** 63)) return INT64_MIN;
  // A size that a group or a broadcast does not divide, or a float where an axis belongs.
  if (!Number.isInteger(value))
    refuse("shape-mismatch", "its sizes and axes do not fit each other", "correct the model");
  return BigInt(value);
}

/** A builder that spells each primitive as its opset wants, so that its users need no branches on the opset. */
export class Primitives extends Builder {
  readonly facts: Facts;

  constructor(opset: number, facts: Facts) {
    super(opset);
    this.facts = facts;
  }

  /** The element type, or a refusal. */
  elementOf(value: Value): ElementType {
    return (
      this.facts.element(value) ??
      refuse("unknown-type", "the element type of an input is unknown", "declare it in the model's value_info")
    );
  }

  /** The rank, or a refusal. */
  rankOf(value: Value): number {
    return (
      this.facts.shape(value)?.length ??
      refuse("unknown-rank", "the rank of an input is unknown", "declare its shape in the model's value_info")
    );
  }

  /** Whether the operator exists at this opset and takes the type at that input. */
  accepts(opType: string, element: ElementType, input = 0): boolean {
    const parameter = signatureOf(opType, this.opset)?.inputs[input];
    return parameter !== undefined && acceptsElement(parameter, element);
  }

  /** The integers, if they are the same in every run. */
  known(ints: Ints): readonly number[] | undefined {
    if (!("producer" in ints)) return ints;
    const constant = this.facts.constant(ints);
    return constant && numbersOf(constant);
  }

  constant(tensor: Tensor): Value {
    if (this.opset >= 9 || isFloat(tensor.type)) return this.call("Constant", [], { value: tensor });
    // Before opset 9 a Constant holds floats only.
    return this.call("Cast", [this.constant(tensorOf("float64", tensor.shape, numbersOf(tensor)))], {
      to: tensor.type,
    });
  }

  scalar(value: number, type: ElementType): Value {
    return this.constant(scalarOf(type, value));
  }

  /** A scalar that is stored in the type of `like`. */
  scalarLike(value: number, like: Value): Value {
    const type = this.facts.element(like);
    return type ? this.scalar(value, type) : this.castLike(this.scalar(value, "float32"), like);
  }

  /** A float32 scalar behind a CastLike, as documented bodies write it; `scalarLike` where there is no CastLike. */
  documentedScalar(value: number, like: Value): Value {
    return this.has("CastLike")
      ? this.call("CastLike", [this.scalar(value, "float32"), like])
      : this.scalarLike(Math.fround(value), like);
  }

  vector(values: readonly number[], type: ElementType): Value {
    return this.constant(vectorOf(type, values));
  }

  /** An int64 vector. */
  ints(ints: Ints): Value {
    return "producer" in ints ? ints : this.constant(vectorOf("int64", ints.map(toInt64)));
  }

  /** No node if the value has the type already. */
  cast(value: Value, to: ElementType): Value {
    return this.facts.element(value) === to ? value : this.call("Cast", [value], { to });
  }

  castLike(value: Value, like: Value): Value {
    return this.facts.element(like) || !this.has("CastLike")
      ? this.cast(value, this.elementOf(like))
      : this.call("CastLike", [value, like]);
  }

  /** A broadcasting operator of two inputs. Before opset 7 only the second may be the smaller one. */
  binary(opType: string, a: Value, b: Value): Value {
    if (this.opset >= 7) return this.call(opType, [a, b]);
    const isScalar = (value: Value): boolean => this.facts.shape(value)?.length === 0;
    const isSmaller = isScalar(a) && (!isScalar(b) || this.facts.constant(a) !== undefined);
    const swaps = isSmaller && (opType === "Add" || opType === "Mul");
    return this.call(opType, swaps ? [b, a] : [a, b], { broadcast: 1 });
  }

  Add(a: Value, b: Value): Value {
    return this.binary("Add", a, b);
  }

  Sub(a: Value, b: Value): Value {
    return this.binary("Sub", a, b);
  }

  Mul(a: Value, b: Value): Value {
    return this.binary("Mul", a, b);
  }

  Div(a: Value, b: Value): Value {
    return this.binary("Div", a, b);
  }

  Less(a: Value, b: Value): Value {
    return this.binary("Less", a, b);
  }

  Where(condition: Value, whenTrue: Value, whenFalse: Value): Value {
    return this.call("Where", [condition, whenTrue, whenFalse]);
  }

  /** `bound` is a scalar, or has the shape of `data`. */
  Max(data: Value, bound: Value): Value {
    return this.call("Max", [data, this.spread(bound, data)]);
  }

  /** `bound` is a scalar, or has the shape of `data`. */
  Min(data: Value, bound: Value): Value {
    return this.call("Min", [data, this.spread(bound, data)]);
  }

  /** Max and Min broadcast from opset 8, as does Expand. `x < x` gives zeros even where x is not finite. */
  private spread(value: Value, like: Value): Value {
    return this.opset >= 8 ? value : this.Add(this.castLike(this.call("Less", [like, like]), like), value);
  }

  /** An operator whose integer parameters are attributes in old opsets and further inputs in new ones. */
  withInts(
    opType: string,
    data: Value,
    parameters: Readonly<Record<string, Ints | undefined>>,
    settings: Settings = {},
    outputCount = 1,
  ): Value[] {
    const entries = Object.entries(parameters);
    if (!signatureOf(opType, this.opset)?.attributes.has(entries[0][0])) {
      return this.callMany(
        opType,
        [data, ...entries.map(([, ints]) => ints && this.ints(ints))],
        settings,
        outputCount,
      );
    }
    const fixed = (name: string, ints: Ints): readonly number[] =>
      this.known(ints) ??
      refuse(
        "dynamic-parameter",
        `${opType} needs constant ${name} at opset ${this.opset}`,
        `export with fixed ${name}, or stay at a later opset`,
      );
    const attributes = Object.fromEntries(entries.map(([name, ints]) => [name, ints && fixed(name, ints)]));
    return this.callMany(opType, [data], { ...attributes, ...settings }, outputCount);
  }

  /** Counts negative axes from the front where the opset wants that. `added` is how many the operator inserts. */
  private axesOf(data: Value, axes: Ints | undefined, added = 0): Ints | undefined {
    const known = axes && this.opset < 11 ? this.known(axes) : undefined;
    return known?.map((axis) => (axis < 0 ? axis + this.rankOf(data) + added : axis)) ?? axes;
  }

  /** Without `axes`, over all of them. */
  reduce(opType: string, data: Value, axes: Ints | undefined, keepdims = true): Value {
    return this.withInts(opType, data, { axes: this.axesOf(data, axes) }, { keepdims })[0];
  }

  /** Combines data with a reduction of it that kept its axes. Before opset 7, axes of size 1 do not stretch. */
  withReduced(opType: string, data: Value, reduced: Value): Value {
    const shape = this.opset < 7 ? this.facts.shape(reduced) : undefined;
    if (!shape) return this.binary(opType, data, reduced);
    const kept = shape.flatMap((dim, axis) => (dim === 1 ? [] : [axis]));
    const single = shape.flatMap((dim, axis) => (dim === 1 ? [axis] : []));
    if (single.length === 0) return this.call(opType, [data, reduced]);
    // What is left must match the leading axes of the data.
    const perm = [...kept, ...single];
    const inverse = perm.map((_, axis) => perm.indexOf(axis));
    const operands = [this.Transpose(data, perm), this.Squeeze(reduced, single)];
    return this.Transpose(this.call(opType, operands, { broadcast: 1, axis: 0 }), inverse);
  }

  Squeeze(data: Value, axes: Ints | undefined): Value {
    return this.withInts("Squeeze", data, { axes: this.axesOf(data, axes) })[0];
  }

  Unsqueeze(data: Value, axes: Ints): Value {
    return this.withInts("Unsqueeze", data, { axes: this.axesOf(data, axes, this.known(axes)?.length) })[0];
  }

  Reshape(data: Value, shape: Ints): Value {
    return this.withInts("Reshape", data, { shape })[0];
  }

  /** `Infinity` as an end means the end of the axis. */
  Slice(data: Value, starts: Ints, ends: Ints, axes?: Ints): Value {
    return this.withInts("Slice", data, { starts, ends, axes: this.axesOf(data, axes) })[0];
  }

  Split(data: Value, split: Ints, axis: number, outputCount: number): Value[] {
    return this.withInts("Split", data, { split }, { axis }, outputCount);
  }

  /** A tensor of that shape with one value throughout. */
  filled(shape: Ints, value: number, type: ElementType): Value {
    return this.call("ConstantOfShape", [this.ints(shape)], { value: vectorOf(type, [value]) });
  }

  Concat(parts: readonly Value[], axis: number): Value {
    return this.call("Concat", parts, { axis: axis < 0 && this.opset < 11 ? axis + this.rankOf(parts[0]) : axis });
  }

  Transpose(data: Value, perm: readonly number[]): Value {
    return perm.every((axis, i) => axis === i) ? data : this.call("Transpose", [data], { perm });
  }

  /** The sizes of the axes from `start` to before `end`: a constant where they are static. */
  Shape(data: Value, start = 0, end?: number): Value {
    const dims = this.facts.shape(data)?.slice(start, end);
    if (isStatic(dims)) return this.ints(dims);
    if (start === 0 && end === undefined) return this.call("Shape", [data]);
    if (this.opset >= 15) return this.call("Shape", [data], { start, end });
    return this.Slice(this.call("Shape", [data]), [start], [end ?? Infinity]);
  }
}
