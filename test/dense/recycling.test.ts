import { expect, it } from "vitest";
import { evaluateModel } from "../../src/evaluate/interpreter.ts";
import { numbersOf, scalarOf, type Tensor } from "../../src/tensor/tensor.ts";
import { counting, evaluate, modelText } from "../evaluate/harness.ts";
import { decodeText } from "../support/models.ts";

const SIZE = 2 ** 14;
const ONES = `float[${SIZE}] {${new Array(SIZE).fill(1)}}`;

/** Each of these nodes takes a spare array, if there is one. */
const CHURN = "c1 = Neg(x) c2 = Abs(c1) c3 = Add(c2, c2) y1 = Mul(c3, c1)";
const BRANCH = "g () => (r) { r = Identity(a) }";

it.each([
  ["an output", `y = Add(x, x) b = Neg(y) ${CHURN}`],
  ["a view", `a = Add(x, x) y = Flatten(a) ${CHURN}`],
  ["the source of a view", `y = Add(x, x) b = Identity(y) ${CHURN}`],
  ["a sequence", `a = Add(x, x) s = SequenceConstruct(a) i = SequenceAt(s, zero) ${CHURN} y = SequenceAt(s, zero)`],
  ["a branch", `a = Add(x, x) y = If<then_branch = ${BRANCH}, else_branch = ${BRANCH}>(yes) ${CHURN}`],
])("reuses no array that %s still holds", (_, nodes) => {
  const x = counting(SIZE);
  const [y] = evaluate(17, nodes, { x, zero: scalarOf("int64", 0), yes: scalarOf("bool", 1) });
  expect(numbersOf(y)).toEqual(numbersOf(counting(SIZE)).map((value) => 2 * value));
  expect(x).toEqual(counting(SIZE));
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
