import { describe, expect, test } from "vitest";
import { localFunction, Subject } from "./support.ts";

const branches = (taken: string, otherwise: string): string =>
  `<then_branch = t () => (a) { ${taken} }, else_branch = e () => (b) { ${otherwise} }>`;

describe("If", () => {
  test("yields what both branches have in common", () => {
    const subject = new Subject(
      "bool c, float[n,2] x",
      `y = If(c) ${branches("a = Relu(x)", "b = Concat <axis = 1> (x, x)")}`,
    );
    expect([subject.type("b"), subject.type("y")]).toEqual(["float[n,4]", "float[n,?]"]);
    expect(subject.wrongClaims()).toEqual([]);
  });

  test("with a known condition yields that branch, and the other may not fit", () => {
    const subject = new Subject(
      "float[n] x",
      `s = Shape(x) rank = Size(s) c = Equal(rank, one) y = If(c) ${branches("a = Relu(x)", "b = Gemm(x, x)")}`,
      { values: "int64 one = {1}" },
    );
    expect([subject.type("y"), subject.contradictions()]).toEqual(["float[n]", []]);
  });

  test("with branches of different types is a contradiction", () => {
    const subject = new Subject("bool c, float[n] x", `y = If(c) ${branches("a = Relu(x)", "b = Shape(x)")}`);
    expect(subject.contradictions()).toEqual([
      "subgraph-mismatch: If yields float[] from one branch and int64[] from the other as output 1",
    ]);
  });
});

describe("Loop", () => {
  const loop = (): Subject =>
    new Subject(
      "float[1,n] x",
      `kept, grown, late, stacked = Loop(count, "", x, x, x) <body = b (i, go, k, float[1,n] g, l) => (on, k2, g2, l2, each) {
         on = Identity(go) k2 = Relu(k) g2 = Concat <axis = 0> (g, x) l2 = Identity(g) each = Neg(k)
       }>`,
      { values: "int64 count = {3}" },
    );

  test.each([
    ["kept", "float[1,n]"],
    ["grown", "float[?,n]"],
    ["late", "float[?,n]"],
    ["stacked", "float[?,1,n]"],
    ["i", "int64"],
    ["g", "float[?,n]"],
    ["l", "float[?,n]"],
    ["k2", "float[1,n]"],
  ])("%s, asked for by itself, is %s", (name, type) => {
    expect(loop().type(name)).toBe(type);
  });

  test("agrees with every iteration", () => {
    expect(loop().wrongClaims()).toEqual([]);
  });

  test("does not take a carried value for its constant start", () => {
    const subject = new Subject(
      "int64 count",
      'y = Loop(count, "", one) <body = b (i, go, v) => (on, w) { on = Identity(go) w = Add(v, one) }>',
      { values: "int64 one = {1}" },
    );
    expect([subject.constant("w"), subject.constant("y")]).toEqual([undefined, undefined]);
  });
});

test("Scan slices and stacks along its axes", () => {
  const subject = new Subject(
    "float[2] start, float[2,t] x",
    `sum, all = Scan <num_scan_inputs = 1, scan_input_axes = [1], body = b (s, e) => (s2, o) {
       s2 = Add(s, e) o = Neg(s2)
     }> (start, x)`,
  );
  expect(["e", "sum", "all"].map((name) => subject.type(name))).toEqual(["float[2]", "float[2]", "float[t,2]"]);
  expect(subject.wrongClaims()).toEqual([]);
});

test("SequenceMap does not give items of different sizes one name", () => {
  const subject = new Subject(
    "float[1,2] a, float[3,2] b",
    "s = SequenceConstruct(a, b) y = SequenceMap <body = m (item) => (out) { out = Transpose(item) }> (s)",
  );
  expect(subject.type("y")).toBe("seq(float[2,?])");
  expect(subject.wrongClaims()).toEqual([]);
});

describe("local functions", () => {
  test("each call has its own result, and the body what the calls share", () => {
    const subject = new Subject("float[2,2,8] a, float[3,3,8] b", "y = local.F(a, half) z = local.F(b, half)", {
      values: "float half = {0.5}",
      functions: localFunction("F (p, k) => (q) { q = Mul(p, k) }"),
    });
    expect(["q", "y", "z"].map((name) => subject.type(name))).toEqual(["float[?,?,8]", "float[2,2,8]", "float[3,3,8]"]);
    expect(subject.dim("q", 0)).toBe(subject.dim("q", 1));
    expect(subject.constant("k")).toEqual([0.5]);
    expect(subject.wrongClaims()).toEqual([]);
  });

  test("attributes come from the call or the default", () => {
    const subject = new Subject("float[2,3] a", "y = local.F <along = 0> (a) z = local.F(a)", {
      functions: localFunction("F <along: int = 1> (p) => (q) { q = ArgMax <axis: int = @along> (p) }"),
    });
    expect(["y", "z", "q"].map((name) => subject.type(name))).toEqual(["int64[1,3]", "int64[2,1]", "int64[?,?]"]);
  });

  test("an omitted argument is an omitted input", () => {
    const subject = new Subject("float[2,1] a", "y = local.F(a)", {
      functions: localFunction("F (p, axes) => (q) { q = Squeeze(p, axes) }"),
    });
    expect(subject.type("y")).toBe("float[2]");
  });

  test("two like calls do not share a size that depends on data", () => {
    const subject = new Subject("float[4] a, float[4] b", "y = local.F(a) z = local.F(b)", {
      functions: localFunction("F (p) => (q) { q = NonZero(p) }"),
    });
    expect(subject.dim("y", 1)).not.toBe(subject.dim("z", 1));
  });

  test("recursion ends in unknown", () => {
    const subject = new Subject("float[4] a", "y = local.F(a)", {
      functions: localFunction("F (p) => (q) { twice = Concat <axis = 0> (p, p) q = local.F(twice) }"),
    });
    expect([subject.type("y"), subject.dim("p", 0)]).toEqual(["?", undefined]);
  });

  const tower = (height: number, body: (callee: string) => string): Subject => {
    const levels = Array.from({ length: height }, (_, i) => `F${i} (p) => (q) { ${body(`local.F${i + 1}`)} }`);
    const functions = [...levels, `F${height} (p) => (last) { last = Relu(p) }`].map(localFunction).join("");
    return new Subject("float[n] a", "y = local.F0(a)", { functions });
  };

  test("a tree of 2^40 like calls is inferred once a level", () => {
    const subject = tower(40, (callee) => `r = ${callee}(p) q = ${callee}(r)`);
    expect([subject.type("y"), subject.type("last")]).toEqual(["float[n]", "float[n]"]);
  });

  test("a tree of 2^40 distinct calls, and a chain of 2,000, are given up", () => {
    const distinct = tower(40, (callee) => `u = Unique(p) r = ${callee}(u) v = Unique(p) q = ${callee}(v)`);
    expect(distinct.type("y")).toBe("?");
    const deep = tower(2000, (callee) => `q = ${callee}(p)`);
    expect([deep.type("y"), deep.dim("last", 0)]).toEqual(["?", undefined]);
  }, 30_000);
});
