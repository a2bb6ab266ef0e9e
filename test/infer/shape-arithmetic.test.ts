import { expect, test } from "vitest";
import { Builder } from "../../src/graph/builder.ts";
import { Value } from "../../src/graph/value.ts";
import { Inference } from "../../src/infer/inference.ts";
import { numbersOf, scalarOf } from "../../src/tensor/tensor.ts";
import { tensorType, typeText } from "../../src/tensor/value-type.ts";
import { Subject } from "./support.ts";

const values = "int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}, int64[1] rest = {-1}";

test("heads keep the batch and the sequence through a flat matrix", () => {
  const subject = new Subject(
    "float[batch,seq,8] x",
    `lead = Shape <end = 2> (x)  width = Shape <start = 2> (x)
     flatShape = Concat <axis = 0> (rest, width)  flat = Reshape(x, flatShape)
     headShape = Concat <axis = 0> (lead, rest, two)  heads = Reshape(flat, headShape)`,
    { values },
  );
  expect(subject.facts.dims(subject.value("headShape"))).toEqual(["batch", "seq", -1, 2]);
  expect(subject.type("heads")).toBe("float[batch,seq,4,2]");
  expect(subject.wrongClaims()).toEqual([]);
});

test("the exporters' Expand idiom keeps symbols", () => {
  const subject = new Subject(
    "float[batch] x, float[1,seq] mask",
    `size = Shape(x)  wanted = Concat <axis = 0> (size, rest)
     keeps = Equal(wanted, rest)  target = Where(keeps, one, wanted)  y = Expand(mask, target)`,
    { values },
  );
  expect(subject.type("y")).toBe("float[batch,seq]");
});

test("sums of sizes are equal in any order, and cancel", () => {
  const subject = new Subject(
    "float[past] a, float[seq] b",
    `ab = Concat <axis = 0> (a, b)  ba = Concat <axis = 0> (b, a)
     start = Shape(a)  end = Shape(ba)  tail = Slice(ab, start, end)`,
  );
  expect(subject.dim("ab", 0)).toBe(subject.dim("ba", 0));
  expect(subject.type("tail")).toBe("float[seq]");
});

test("positions cut from a table have the sequence's length once they are added to it", () => {
  const subject = new Subject(
    "float[seq] x, float[16] table",
    "end = Shape(x) positions = Slice(table, zero, end) y = Add(x, positions)",
    { values },
  );
  expect([subject.type("positions"), subject.type("y")]).toEqual(["float[?]", "float[seq]"]);
});

test("two symbols broadcast to neither, and unnamed sizes are told apart", () => {
  const subject = new Subject("float[n] a, float[m] b, float[?,?] c", "y = Add(a, b) z = Transpose(c)");
  expect(subject.type("y")).toBe("float[?]");
  expect(subject.dim("z", 0)).toBe(subject.dim("c", 1));
  expect(subject.dim("z", 0)).not.toBe(subject.dim("z", 1));
});

test("a name that looks like arithmetic is only a name", () => {
  const subject = new Subject(
    'float["2*n"] a, float[n] b, float["n+1"] c',
    "sa = Shape(a) sb = Shape(b) sc = Shape(c) ab = Div(sa, sb) cc = Add(sc, sc) back = Div(cc, two)",
    { values },
  );
  expect(subject.facts.shape(subject.value("a"))).toEqual(["2*n"]);
  expect(subject.constant("ab")).toBeUndefined();
  expect(subject.facts.dims(subject.value("back"))).toEqual(["n+1"]);
});

test("floats are computed from static sizes, and CastLike needs only a type", () => {
  const subject = new Subject(
    "float16[batch,16] x",
    "s = Shape(x) last = Slice(s, one, two) f = Cast <to = 1> (last) root = Sqrt(f) y = CastLike(root, x)",
    { values },
  );
  expect([subject.type("y"), subject.constant("y")]).toEqual(["float16[1]", [4]]);
});

test("random, large and overridable values are no constants", () => {
  const subject = new Subject(
    "float[1] w",
    "random = RandomUniformLike(c) large = Expand(c, big) y = Neg(w) small = Neg(c)",
    { values: "float[1] w = {1.0}, float[1] c = {2.0}, int64[2] big = {100000, 100000}" },
  );
  const constants = ["random", "large", "y", "small"].map((name) => subject.constant(name));
  expect(constants).toEqual([undefined, undefined, undefined, [-2]]);
  expect(subject.type("large")).toBe("float[100000,100000]");
});

test("a declaration adds only element type and rank, except for an unknown operator", () => {
  const subject = new Subject("float[n,3] x, float[] any", "stale = Relu(x) ranked = Relu(any) custom = other.Op(x)", {
    values: "float[1,3] stale, float[1,3] ranked, int8[1,3] custom",
  });
  const names = ["stale", "ranked", "custom"];
  expect(names.map((name) => subject.type(name))).toEqual(["float[n,3]", "float[?,?]", "int8[1,3]"]);
  const inferred = names.map((name) => typeText(subject.facts.inferredType(subject.value(name))));
  expect(inferred).toEqual(["float[n,3]", "float[]", "?"]);
});

test("long chains of detached nodes need no stack, for types or for constants", () => {
  const builder = new Builder(18);
  let varying = Object.assign(new Value("x"), { isInput: true, declared: tensorType("float32", ["n", 2]) }) as Value;
  let constant = builder.call("Constant", [], { value: scalarOf("int64", 7) });
  for (let i = 0; i < 50_001; i++) {
    varying = builder.call("Transpose", [varying]);
    constant = builder.call("Neg", [constant]);
  }
  const facts = new Inference();
  expect(facts.shape(varying)).toEqual([2, "n"]);
  expect(numbersOf(facts.constant(constant) ?? scalarOf("int64", 0))).toEqual([-7]);
}, 30_000);

test("sizes keep a name through any number of strided layers", () => {
  const pools = (prefix: string, stride: number): string =>
    Array.from(
      { length: 40 },
      (_, i) =>
        `${prefix}${i + 1} = MaxPool <kernel_shape = [1], strides = [${i === 0 ? stride : 2}]> (${i === 0 ? "x" : prefix + i})`,
    ).join(" ");
  const subject = new Subject("float[1,1,samples] x", `${pools("a", 2)} ${pools("b", 2)} ${pools("c", 3)}`);
  expect(subject.dim("a40", 2)).toBeTypeOf("string");
  expect(subject.dim("a40", 2)).toBe(subject.dim("b40", 2));
  expect(subject.dim("a40", 2)).not.toBe(subject.dim("c40", 2));
  expect(subject.dim("a40", 2)).not.toBe(subject.dim("a39", 2));
});

test("a slice that counts from the end undoes the padding", () => {
  const subject = new Subject(
    "float[seq] x",
    "padded = Concat <axis = 0> (x, pad) y = Slice(padded, zero, rest) unsure = Slice(x, zero, rest)",
    { values: `${values}, float[1] pad = {0}` },
  );
  expect([subject.type("y"), subject.type("unsure")]).toEqual(["float[seq]", "float[?]"]);
  expect(subject.wrongClaims()).toEqual([]);
});
