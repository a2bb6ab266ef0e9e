import { describe, expect, it } from "vitest";
import { rawOfTensor } from "../../src/tensor/raw.ts";
import { numbersOf, tensorOf } from "../../src/tensor/tensor.ts";
import { counting, evaluate, failure, floats, type Inputs, longs, modelText } from "../evaluate/harness.ts";
import { decodeBytes, modelFromObject, modelFromText, runInOnnxruntime } from "../support/index.ts";
import { convert, converted, modelAt } from "./support.ts";

/** With equal scores, each query gets the mean of the positions of the keys that it sees. */
const positions = (queries: number, keys: number): Inputs => ({
  q: tensorOf("float32", [1, 1, queries, 1], new Array(queries).fill(0)),
  k: counting(1, 1, keys, 1),
});
const attention = (attributes: string, further = ""): string => `y = Attention <${attributes}> (q, k, k${further})`;
const LENGTHS = ', "", "", "", n';
const int32 = (...values: number[]) => tensorOf("int32", [values.length], values);
const shifts = { a: int32(-8, -8, -8, 8, 8, 2 ** 30), b: int32(1, 32, -1, 2, 40, 1) };

describe.each<[string, Inputs, number[]]>([
  [attention("is_causal = 1", LENGTHS), { ...positions(1, 6), n: longs(4) }, [1.5]],
  [attention("is_causal = 1", LENGTHS), { ...positions(4, 6), n: longs(3) }, [0, 0, 0.5, 1]],
  [attention("left_window_size = 2, right_window_size = 1"), positions(4, 6), [0.5, 1, 1.5, 2.5]],
  [attention("is_causal = 1, left_window_size = 1", LENGTHS), { ...positions(2, 6), n: longs(5) }, [2.5, 3.5]],
  [attention("left_window_size = 0"), positions(3, 2), [0.5, 1, 0]],
  ["y = SwiGLU <alpha = 0.0> (a, b)", { a: floats(2, -4), b: floats(3, 5) }, [3, -10]],
  [
    "y = Mod(a, b)",
    { a: floats(5.5, -5.5, 5.5, -4, 4, -1), b: floats(2, 2, -2, 2, -2, Infinity) },
    [1.5, 0.5, -0.5, 0, -0, Infinity],
  ],
  ['y = BitShift <direction = "RIGHT"> (a, b)', shifts, [-4, -1, -1, 2, 0, 2 ** 29]],
  ['y = BitShift <direction = "LEFT"> (a, b)', shifts, [-16, 0, 0, 32, 0, -(2 ** 31)]],
  ['y = SpaceToDepth <blocksize = 2, mode = "CRD"> (a)', { a: counting(1, 2, 2, 2) }, [0, 1, 2, 3, 4, 5, 6, 7]],
])("%s at opset 28", (nodes, inputs, expected) => {
  it("is evaluated", () => {
    expect(numbersOf(evaluate(28, nodes, inputs)[0])).toEqual(expected);
  });

  it("runs in ONNX Runtime at opset 21", async () => {
    const { y } = await runInOnnxruntime(converted(modelFromText(modelText(28, nodes, inputs)), 21), inputs);
    expect(numbersOf(y)).toEqual(expected.map((value) => (Number.isFinite(value) ? expect.closeTo(value, 5) : value)));
  });
});

it("an attribute of a later version is not ignored", () => {
  expect(() => evaluate(24, attention("left_window_size = 1"), positions(2, 2))).toThrow(failure("unknown-attribute"));
});

describe("a 6-bit float", () => {
  // In float6e2m3, these are the patterns 8, 33, 31, 20 and 63.
  const values = [1, -0.125, 7.5, 3, -7.5];
  const packed = new Uint8Array([0x48, 0xf8, 0x51, 0x3f]);

  it.each([{ rawData: packed }, { int32Data: [8, 33, 31, 20, 63] }])("is read from %o", (data) => {
    const initializer = [{ name: "w", dataType: 27, dims: [5], ...data }];
    const [weight] = decodeBytes(modelFromObject({ irVersion: 14, graph: { initializer } })).graph.initializers;
    const tensor = weight.initializer.read();
    expect([numbersOf(tensor), rawOfTensor(tensor)]).toEqual([values, packed]);
  });

  it("cannot go below opset 28", () => {
    const model = modelAt(28, "(float[2] x) => (float[2] y) { f = Cast <to = 27> (x) y = Cast <to = 1> (f) }", 14);
    expect(convert(model, 27).errors[0].code).toBe("type-too-new");
  });
});
