import { expect, it } from "vitest";
import { evaluateModel } from "../../src/evaluate/interpreter.ts";
import { storeTensor } from "../../src/tensor/stored-tensor.ts";
import { numbersOf, scalarOf, type Tensor, vectorOf } from "../../src/tensor/tensor.ts";
import { counting, evaluate, modelText } from "../evaluate/harness.ts";
import { decodeText } from "../support/models.ts";

const SIZE = 2 ** 14;
const ONES = `float[${SIZE}] {${new Array(SIZE).fill(1)}}`;

/** Each of these nodes takes memory that was released, if there is any. */
const CHURN = "c1 = Neg(x) c2 = Abs(c1) c3 = Add(c2, c2) y1 = Mul(c3, c1)";
const BRANCH = "g () => (r) { r = Identity(a) }";
const LOOP_BODY = "g (i, c, v) => (d, w) { d = Identity(c) n = Neg(v) m = Neg(n) w = Identity(v) }";
const functions =
  '<domain: "local", opset_import: ["" : 17]> Twice (p) => (q) { n = Neg(p) r = Sub(p, n) q = Identity(r) m = Neg(n) }';

it.each([
  ["an output", `y = Add(x, x) b = Neg(y) ${CHURN}`],
  ["a view", `a = Add(x, x) y = Flatten(a) ${CHURN}`],
  ["the source of a view", `y = Add(x, x) b = Identity(y) ${CHURN}`],
  ["a sequence", `a = Add(x, x) s = SequenceConstruct(a) i = SequenceAt(s, zero) ${CHURN} y = SequenceAt(s, zero)`],
  ["an optional", `a = Add(x, x) o = Optional(a) ${CHURN} y = OptionalGetElement(o)`],
  ["a function's result", `a = local.Twice(x) ${CHURN} y = Identity(a)`],
  ["the result of an earlier call", `a = local.Twice(x) b = Neg(x) c = local.Twice(b) ${CHURN} y = Identity(a)`],
  ["a function's input", `a = Add(x, x) b = local.Twice(a) ${CHURN} y = Sub(b, a)`],
  ["a loop", `a = Add(x, x) b = Loop<body = ${LOOP_BODY}>(two, yes, a) ${CHURN} y = Identity(b)`],
  ["a branch", `a = Add(x, x) y = If<then_branch = ${BRANCH}, else_branch = ${BRANCH}>(yes) ${CHURN}`],
])("reuses no array that %s still holds", (_, nodes) => {
  const x = counting(SIZE);
  const scalars = { zero: scalarOf("int64", 0), two: scalarOf("int64", 2), yes: scalarOf("bool", 1) };
  const [y] = evaluate(17, nodes, { x, ...scalars }, { functions });
  expect((y.data as Float32Array).buffer.byteLength).toBe(4 * SIZE);
  expect(numbersOf(y)).toEqual(numbersOf(counting(SIZE)).map((value) => 2 * value));
  expect(x).toEqual(counting(SIZE));
});

it("gives zeros in memory that held other values", () => {
  const pads = vectorOf("int64", [0, SIZE]);
  const [y] = evaluate(17, "a = Exp(x) b = Concat<axis=0>(a, a) c = ReduceMax(b) d = Pad(x, pads) y = Abs(d)", {
    x: counting(SIZE),
    pads,
  });
  expect(numbersOf(y).slice(SIZE)).toEqual(new Array(SIZE).fill(0));
});

it("lends nothing that an outer evaluation holds", () => {
  const model = decodeText(
    modelText(17, "a = Add(x, x) b = Neg(w) y = Sub(a, b)", { x: counting(SIZE), w: counting(1) }),
  );
  const [x, w] = model.graph.inputs;
  const read = (): Tensor => evaluate(17, `${CHURN} y = ReduceMin(x)`, { x: counting(SIZE) })[0];
  w.initializer = { ...storeTensor(counting(1)), read };
  const [y] = evaluateModel(model, new Map([[x, counting(SIZE)]]));
  expect(numbersOf(y as Tensor)).toEqual(numbersOf(counting(SIZE)).map((value) => 2 * value));
});

it("leaves a Constant intact for the next run", () => {
  const model = decodeText(modelText(17, `k = Constant<value = ${ONES}>() a = Neg(k) b = Neg(a) y = Neg(b)`, {}));
  const sums = [1, 2].map(() => numbersOf(evaluateModel(model, new Map())[0] as Tensor).reduce((a, b) => a + b));
  expect(sums).toEqual([-SIZE, -SIZE]);
});

it("unpacks a stored weight just before its first user", () => {
  const model = decodeText(`<ir_version: 10, opset_import: ["" : 17]>
    main () => (y, unused) <int64[1] s = {2}, float[1] x = {3}> {
      unused = Cast<to = 1>(s) w = ConstantOfShape(s) a = Neg(x) y = Add(a, w)
    }`);
  const order: string[] = [];
  const outputs = evaluateModel(model, new Map(), { onValue: ({ name }) => void order.push(name) }) as Tensor[];
  expect(order).toEqual(["a", "w", "y", "unused"]);
  expect(outputs.map(numbersOf)).toEqual([[-3, -3], [2]]);
});
