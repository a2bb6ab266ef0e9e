const FINITE = [0, 1, -1, 0.5, -0.5, 1.5, 2.5, -2.5, 0.01, -0.09, 0.3, 0.99, 3, -7.25, 10, 80, -80];
const FLOATS = [...FINITE, 1e-20, 6e4, -6e4, Infinity, -Infinity, Number.NaN];
const EDGES = {
  int8: [-128, 127, 0, -1, 1, 5, -7],
  uint8: [0, 255, 1, 128, 5, 7, 200],
  int32: [-(2 ** 31), 2 ** 31 - 1, 0, -1, 1, 49, -7],
  int64: [-(2n ** 63n), 2n ** 63n - 1n, 0n, -1n, 1n, 49n, -(2n ** 53n) - 1n],
  bool: [0, 1],
};
const edgesOf = (type) => EDGES[type] ?? FLOATS;

/** One operator on all edge values of each type. */
const unary = (call, types, { result = "", x = undefined, ...options } = {}) =>
  types.split(" ").map((type) => {
    const values = { x: x ?? edgesOf(type) };
    const shape = `[N,${values.x.length}]`;
    return [`(${type}${shape} x) => (${result || type}${shape} y) { y = ${call}(x) }`, { values, ...options }];
  });

/** One operator on all pairs of them, by broadcasting. */
const binary = (call, types, { result = "", second = "", a = undefined, b = undefined, ...options } = {}) =>
  types.split(" ").map((type) => {
    const values = { a: a ?? edgesOf(type), b: b ?? edgesOf(second || type) };
    const [rows, columns] = [values.a.length, values.b.length];
    const inputs = `${type}[${rows},1] a, ${second || type}[${columns}] b`;
    return [`(${inputs}) => (${result || type}[${rows},${columns}] y) { y = ${call}(a, b) }`, { values, ...options }];
  });

const withConstant = (call, type, constant, options = {}) => [
  `(${type}[${edgesOf(type).length}] x) => (${type}[${edgesOf(type).length}] y) { c = Constant <value = ${type} {${constant}}> () y = ${call} }`,
  { values: { x: edgesOf(type) }, ...options },
];

const result = "bool";
const DIVISORS = [1, 2, -3, 7, 49, -128, 127];

export default [
  ...unary("Neg", "float int32"),
  ...unary("Abs", "float16 int64 uint8"),
  ...unary("Sign", "float int64 uint8"),
  ...unary("Reciprocal", "float"),
  ...unary("BitwiseNot", "int8 uint8"),
  ...unary("Identity", "float bool"),
  ...binary("Add", "float int64"),
  ...binary("Sub", "float16 uint8"),
  ...binary("Div", "float float16"),
  ...binary("Div", "int32", { b: [...DIVISORS, -(2 ** 31)] }),
  ...binary("Div", "int64", { b: [...DIVISORS, -(2n ** 63n), 2n ** 62n + 1n] }),
  "(float[N] a, float[1] b, float[N] c) => (float[N] y) { y = Sum(a, b, c) }",
  ["(float16[2] a, float16[2] b) => (float16[2] y) { y = Mean(a, b) }", { values: { a: [6e4, 1], b: [6e4, 2] } }],

  ...binary("Max", "float int8 int64"),
  ...binary("Min", "float16 uint8 int32"),
  "(float[N] a, float[1] b, float[N] c) => (float[N] y) { y = Max(a, b, c) }",
  "(float[N] a) => (float[N] y) { y = Min(a) }",
  withConstant("Max(c, x)", "float", 0),
  withConstant("Min(x, c)", "float", 2),
  withConstant("Clip(x, c)", "int32", 2),
  "(float[N] x, float low, float high) => (float[N] y) { y = Clip(x, low, high) }",
  ...unary("Relu", "float"),

  ...binary("Less", "float int64", { result }),
  ...binary("Greater", "float", { result }),
  ...binary("LessOrEqual", "float int32", { result }),
  ...binary("GreaterOrEqual", "float", { result }),
  ...binary("Equal", "float int64 uint8 bool", { result }),
  ...unary("Not", "bool"),
  ...["And", "Or", "Xor"].flatMap((call) => binary(call, "bool")),
  ...["float", "int64", "bool"].map((type) => [
    `(bool[N,1,1] c, ${type}[7,1] a, ${type}[N,1,7] b) => (${type}[N,7,7] y) { y = Where(c, a, b) }`,
    { values: { c: [1, 0], a: edgesOf(type).toReversed(), b: edgesOf(type).slice(-7) } },
  ]),
  "(bool[N] c) => (float[N] y) { a = Constant <value = float {1e30}> () b = Constant <value = float {-1}> () y = Where(c, a, b) }",
  ...unary("IsNaN", "float", { result }),
  ...unary("IsInf", "float16 double", { result }),
  ...unary("IsInf <detect_negative = 0>", "float", { result }),
  ...unary("IsInf <detect_positive = 0>", "float", { result }),

  ...["Floor", "Ceil", "Round"].flatMap((call) => unary(call, "float float16")),
  ...unary("Round", "float double", { x: [0.49999997, -0.49999997, 1.4999999, -0.50000006, 8388609, 4194304.5, 1e30] }),
  ...binary("Mod", "int8 int64", { b: DIVISORS }),
  ...binary("Mod <fmod = 1>", "int32", { b: DIVISORS }),
  ...binary("Mod <fmod = 1>", "float", { a: [...FLOATS, 3e38, 123456792] }),
  ...binary("Mod <fmod = 1>", "float16"),
  ...["LEFT", "RIGHT"].flatMap((side) => binary(`BitShift <direction = "${side}">`, "uint8", { b: [0, 1, 5, 7] })),
  ...binary('BitShift <direction = "RIGHT">', "int64", { b: [0, 1, 62, 63, 64, -1], opset: 28 }),

  ...[0, 2, 3, -2, 0.5, -0.75].map((exponent) =>
    withConstant("Pow(x, c)", "float", exponent, { trustsEvaluator: true }),
  ),
  withConstant("Pow(x, c)", "float", 2.2),
  ...binary("Pow", "float double", { b: [0, 1, -1, 2, 3, 0.5, -2.5, Infinity, -Infinity, Number.NaN] }),
  ...binary("Pow", "float", { second: "int64", b: [0, 1, -2, 3] }),
  ...binary("Pow", "int32", { a: [0, 1, -1, 2, -3], b: [0, 1, 2, 7, 19] }),
  ...["Sqrt", "Exp", "Log", "Tanh", "Sigmoid"].flatMap((call) => unary(call, "float double")),
  ...["Gelu", "Mish", "Elu", "Softplus"].flatMap((call) => unary(call, "float", { x: FINITE })),
  ...["Erf", "Tanh"].flatMap((call) => unary(call, "float16")),
  ...["Erf", "Sinh", "Cosh", "Asinh", "Acosh", "Atanh", "Asin", "Acos"].flatMap((call) => unary(call, "float")),
  ...["Sin", "Cos", "Tan", "Atan"].flatMap((call) => unary(call, "float double")),
];
