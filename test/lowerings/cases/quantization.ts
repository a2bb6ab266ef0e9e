// Odd products near 255 × 255, so that a sum which float32 rounds cannot come out right by chance.
const LARGE = { a: [255, 253, 251, 255, 249], b: [255, 251, 253], za: [0], zb: [2, 0, 1] };
const MIXED = { a: [0, 255, 17, 130, 99, 201, 64], b: [-128, 127, 3, -77, 45], za: [120], zb: [0] };
const SCALES = { sa: [0.02], sb: [0.01, 0.03, 0.007], sy: [0.9], zy: [100] };

const matMul = (a, b, y, zeroOfB = "[3]") =>
  `(uint8[${a}] a, uint8[${b}] b, uint8 za, uint8${zeroOfB} zb) => (int32[${y}] y) { y = MatMulInteger(a, b, za, zb) }`;

const conv = (a, b, y, settings = "") =>
  `(uint8[${a}] a, uint8[${b}] b, uint8 za, uint8 zb) => (int32[${y}] y) { y = ConvInteger ${settings} (a, b, za, zb) }`;

const qLinear = (operator, a, b, y, more = "") =>
  `(uint8[${a}] a, float sa, uint8 za, uint8[${b}] b, float[3] sb, uint8[3] zb, float sy, uint8 zy${more && ", int32[3] c"})
  => (uint8[${y}] y) { y = ${operator}(a, sa, za, b, sb, zb, sy, zy${more}) }`;

const WEIGHTS = "uint8[2, 4] w = {0, 9, 200, 255, 128, 7, 31, 64}";
const dequantizing = (stored, settings, inputs = "w, s, z", type = "float") =>
  `() => (${type}[2, 4] y) <${stored}> { y = DequantizeLinear ${settings} (${inputs}) }`;

export default Object.values({
  "MatMulInteger in one part": [matMul("2, 9", "9, 3", "2, 3"), { values: LARGE, cores: ["first"] }],
  "MatMulInteger past 2^24": [matMul("2, 2, 1024", "1024, 3", "2, 2, 3"), { values: LARGE, cores: ["first"] }],
  "MatMulInteger over a prime number of terms": [
    matMul("2, 1031", "2, 1031, 3", "2, 2, 3", ""),
    { values: LARGE, cores: ["first"] },
  ],
  "MatMulInteger of vectors": [matMul("600", "600, 3", "3"), { values: LARGE, cores: ["first"] }],
  "MatMulInteger by a vector": [matMul("2, 600", "600", "2", ""), { values: LARGE, cores: ["first"] }],
  "MatMulInteger of free sizes": [matMul("2, K", "K, 3", "2, 3"), { values: LARGE, sizes: [700, 258, 1], cores: [] }],
  "MatMulInteger of mixed signs": [
    "(uint8[2, 5] a, int8[5, 3] b, uint8 za) => (int32[2, 3] y) { y = MatMulInteger(a, b, za) }",
    { values: MIXED, trustsEvaluator: true, cores: ["first"] },
  ],
  "ConvInteger with padding": [
    conv("1, 2, 4, 4", "3, 2, 3, 3", "1, 3, 4, 4", "<pads = [1, 1, 1, 1]>"),
    { values: { ...LARGE, za: [77] } },
  ],
  "ConvInteger past 2^24, in groups": [
    conv("2, 128, 3, 4", "4, 64, 3, 3", "2, 4, 1, 2", "<group = 2>"),
    { values: LARGE },
  ],
  "ConvInteger with a large filter": [conv("1, 2, 20, 21", "2, 2, 20, 20", "1, 2, 1, 2"), { values: LARGE }],
  QLinearMatMul: [
    qLinear("QLinearMatMul", "2, 8", "8, 3", "2, 3"),
    { values: { ...MIXED, ...SCALES, b: [1, 90, 250, 33] }, cores: ["first"] },
  ],
  "QLinearMatMul past 2^24": [
    qLinear("QLinearMatMul", "2, 600", "600, 3", "2, 3"),
    { values: { ...LARGE, ...SCALES, sy: [200] }, cores: ["first"] },
  ],
  "QLinearConv with a bias": [
    qLinear("QLinearConv", "1, 2, 3, 3", "3, 2, 2, 2", "1, 3, 2, 2", ", c"),
    { values: { ...MIXED, ...SCALES, b: [1, 90, 250, 33, 7], c: [900, -4000, 7] } },
  ],
  "QuantizeLinear, with ties": [
    "(float[N, 2] x, float[2] s, int8[2] z) => (int8[N, 2] y) { y = QuantizeLinear(x, s, z) }",
    { values: { x: [0.25, 0.75, -1.25, 1000, -1000, 0.3], s: [0.5], z: [1, -3] }, sizes: [3], cores: [] },
  ],
  "DequantizeLinear in blocks": dequantizing(
    `${WEIGHTS}, float[2, 2] s = {1, 2, 0.5, 3}, uint8[2, 2] z = {1, 2, 200, 128}`,
    "<axis = 1, block_size = 2>",
  ),
  "DequantizeLinear without a zero point": dequantizing(`${WEIGHTS}, float[2] s = {0.5, 3}`, "<axis = 0>", "w, s"),
  "DequantizeLinear about the middle": dequantizing(`${WEIGHTS}, float s = {0.5}, uint8 z = {128}`, ""),
  "DequantizeLinear of 4 bits": dequantizing("int4[2, 4] w = {120, 16, 63, 197}, float s = {0.5}, int4 z = {14}", ""),
  "DequantizeLinear to float16": "(int8[2, 4] w, float16[4] s) => (float16[2, 4] y) { y = DequantizeLinear(w, s) }",
  "Cast of 8 bits": ["(int8[5] b) => (float[5] y) { y = Cast <to = 1> (b) }", { values: MIXED }],
  "Cast of 4 bits": "() => (int32[3] y) <int4[3] w = {120, 15}> { y = Cast <to = 6> (w) }",
});
