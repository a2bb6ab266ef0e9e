import fc from "fast-check";
import { expect, test } from "vitest";
import { OnnxFnError } from "../../src/diagnostics/error.ts";
import { evaluateNodes } from "../../src/evaluate/interpreter.ts";
import { Builder, type Settings } from "../../src/graph/builder.ts";
import { Value } from "../../src/graph/value.ts";
import { storeTensor } from "../../src/tensor/stored-tensor.ts";
import { numbersOf, scalarOf, type Tensor, vectorOf, zeros } from "../../src/tensor/tensor.ts";
import { tensorType } from "../../src/tensor/value-type.ts";
import { Oracle } from "./oracle.ts";

type Step = [opType: string, inputs: Value[], settings?: Settings];

/** Grows a random graph of shape arithmetic and the operators that use it, keeping each node that runs. */
class RandomGraph {
  readonly oracle = new Oracle();
  readonly data = new Map<Value, Tensor>();
  private readonly builder = new Builder(18);
  private readonly choices: readonly number[];
  private position = 0;

  constructor(choices: readonly number[]) {
    this.choices = choices;
    const sizes = { a: this.int(1, 4), b: this.int(1, 4), c: this.int(1, 6) };
    for (let i = 0; i < 3; i++) {
      const shape = Array.from({ length: this.int(1, 3) }, () => this.pick(["a", "b", "c", 1, 2] as const));
      const input = Object.assign(new Value(`x${i}`), { isInput: true, declared: tensorType("float32", shape) });
      const actual = shape.map((dim) => (typeof dim === "string" ? sizes[dim] : dim));
      this.keep(input, zeros("float32", actual));
      this.attempt(["Shape", [input]]);
    }
  }

  grow(): void {
    this.attempt(this.pick(this.int(0, 1) ? this.arithmetic() : this.operators())());
  }

  private arithmetic(): (() => Step)[] {
    const binary = ["Add", "Sub", "Mul", "Div", "Mod", "Min", "Max", "Equal", "Less", "GreaterOrEqual"];
    return [
      () => ["Shape", [this.floats()], { start: this.int(-2, 1) }],
      () => ["Size", [this.floats()]],
      () => [this.pick(binary), [this.sizes(), this.sizes()]],
      () => [this.pick(binary), [this.sizes(), this.list(1)]],
      () => [this.pick(["Neg", "Abs", "ReduceProd", "Squeeze"]), [this.sizes()]],
      () => ["Gather", [this.sizes(), this.int(0, 1) ? this.list(1) : this.stored(scalarOf("int64", this.int(-1, 1)))]],
      () => ["Concat", [this.sizes(), this.int(0, 1) ? this.sizes() : this.list(1)], { axis: 0 }],
      () => ["Slice", [this.sizes(), this.bound(), this.bound(), this.list(1), this.list(1)]],
      () => ["Where", [this.some(({ type }) => type === "bool"), this.sizes(), this.sizes()]],
      () => ["Range", [this.size(), this.size(), this.stored(scalarOf("int64", this.pick([1, 1, 2, -1])))]],
    ];
  }

  private operators(): (() => Step)[] {
    const axis = this.int(-2, 2);
    return [
      () => [this.pick(["Add", "MatMul"]), [this.floats(), this.floats()]],
      () => [this.pick(["Reshape", "Expand", "Tile", "Pad"]), [this.floats(), this.vector()]],
      () => ["Gather", [this.floats(), this.sizes()]],
      () => [this.pick(["Reshape", "Squeeze", "Unsqueeze", "ReduceSum"]), [this.floats(), this.list(this.int(1, 2))]],
      () => ["ConstantOfShape", [this.vector()]],
      () => ["Slice", [this.floats(), this.bound(), this.bound(), this.list(1)]],
      () => ["Slice", [this.floats(), this.bound(), this.bound(), this.list(1), this.list(1)]],
      () => ["Concat", [this.floats(), this.floats()], { axis }],
      () => ["Flatten", [this.floats()], { axis }],
      () => [this.pick(["Transpose", "NonZero", "Relu"]), [this.floats()]],
      () => ["MaxPool", [this.floats()], { kernel_shape: [this.int(1, 2)], strides: [this.int(1, 3)] }],
    ];
  }

  private attempt([opType, inputs, settings]: Step): void {
    // Inference assumes that a size which varies is not the 0 that Reshape gives another meaning, nor a divisor of 0.
    const avoidsZero = opType === "Reshape" ? inputs[1].producer : opType === "Div" || opType === "Mod";
    const second = avoidsZero ? (this.data.get(inputs[1]) ?? inputs[1].initializer?.read()) : undefined;
    if (second && numbersOf(second).includes(0)) return;
    const output = new Value("y");
    const node = this.builder.add(opType, inputs, [output], settings);
    try {
      this.keep(output, evaluateNodes([node], this.data, [output], { maxElements: 2000 })[0] as Tensor);
    } catch (error) {
      if (!(error instanceof OnnxFnError)) throw error;
      // A node that cannot run may get any answer, but must get one.
      this.oracle.facts.contradictions(node);
    }
  }

  private keep(value: Value, tensor: Tensor): void {
    this.data.set(value, tensor);
    this.oracle.see(value, tensor);
  }

  private int(least: number, most: number): number {
    return least + (this.choices[this.position++ % this.choices.length] % (most - least + 1));
  }

  private pick<Item>(items: readonly Item[]): Item {
    return items[this.int(0, items.length - 1)];
  }

  private some(fits: (tensor: Tensor) => boolean): Value {
    return this.pick([...this.data].filter(([, tensor]) => fits(tensor)))?.[0] ?? this.list(1);
  }

  private floats(): Value {
    return this.some(({ type }) => type === "float32");
  }

  private sizes(): Value {
    return this.some(({ type, shape }) => type === "int64" && shape.length < 2);
  }

  private vector(): Value {
    return this.some(({ type, shape }) => type === "int64" && shape.length === 1);
  }

  private size(): Value {
    const found = this.some(({ type, shape }) => type === "int64" && shape.length === 0);
    return this.data.get(found)?.shape.length === 0 ? found : this.stored(scalarOf("int64", this.int(0, 4)));
  }

  private bound(): Value {
    if (this.int(0, 2) === 0) return this.some(({ type, shape }) => type === "int64" && `${shape}` === "1");
    return this.stored(vectorOf("int64", [this.pick([0n, 0n, 1n, 2n, -1n, 2n ** 63n - 1n, -(2n ** 63n)])]));
  }

  private list(length: number): Value {
    return this.stored(
      vectorOf(
        "int64",
        Array.from({ length }, () => this.int(-1, 2)),
      ),
    );
  }

  private stored(tensor: Tensor): Value {
    return Object.assign(new Value(`[${tensor.data}]`), { initializer: storeTensor(tensor) });
  }
}

test("no run refutes a type, a symbol, an entry or a constant, and no node that runs has a contradiction", () => {
  let computed = 0;
  const choices = fc.noBias(fc.array(fc.nat(9999), { minLength: 499, maxLength: 499 }));
  const holds = fc.property(choices, (drawn) => {
    const graph = new RandomGraph(drawn);
    for (let step = 0; step < 80; step++) graph.grow();
    computed += graph.data.size;
    expect(graph.oracle.wrong).toEqual([]);
  });
  fc.assert(holds, { seed: 1, numRuns: 300, endOnFailure: true });
  expect(computed).toBeGreaterThan(10_000);
}, 30_000);
