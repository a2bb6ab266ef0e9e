import type { Case } from "../harness.ts";

const GATES = { RNN: 1, GRU: 3, LSTM: 4 };

/** A layer with three features and two hidden units, with all its inputs or only the required ones. */
function layer(opType, attributes, { steps = "3", isFull = true, ...options } = {}): Case {
  const [count, width, isLstm] = [attributes.includes("bidirectional") ? 2 : 1, 2 * GATES[opType], opType === "LSTM"];
  const isBatchFirst = attributes.includes("layout");
  const state = isBatchFirst ? `float[3,${count},2]` : `float[${count},3,2]`;
  const inputs = [`float[${steps},3,3] x`, `float[${count},${width},3] w`, `float[${count},${width},2] r`];
  if (isFull) inputs.push(`float[${count},${2 * width}] b`, "int32[3] n", `${state} h0`);
  if (isFull && isLstm) inputs.push(`${state} c0`, `float[${count},6] p`);
  const outputs = ["float[?,?,?,?] y", `${state} h`, ...(isLstm ? [`${state} c`] : [])];
  const names = (ports) => ports.map((port) => port.split(" ")[1]);
  const call = `${names(outputs)} = ${opType} <hidden_size = 2${attributes && `, ${attributes}`}> (${names(inputs)})`;
  return [
    `(${inputs}) => (${outputs}) { ${call} }`,
    { values: { n: [3, 0, 2] }, cores: [], tolerance: 2e-4, ...options },
  ];
}

const ONE_CORE = { cores: ["first"] };

export default [
  ...Object.keys(GATES).flatMap((opType) => [
    layer(opType, "", { isFull: false, ...ONE_CORE }),
    layer(opType, 'direction = "bidirectional", clip = 1.5'),
    layer(opType, 'direction = "reverse", layout = 1'),
    layer(opType, 'direction = "bidirectional"', { steps: "T", sizes: [4, 3] }),
  ]),
  layer("GRU", "linear_before_reset = 1"),
  layer("LSTM", "input_forget = 1"),
  layer(
    "LSTM",
    'activations = ["HardSigmoid", "ScaledTanh", "Softsign"], activation_alpha = [0.3, 0.9], activation_beta = [0.4, 0.7]',
  ),
  layer("GRU", 'activations = ["Sigmoid", "Affine"], activation_alpha = [0.3], activation_beta = [0.4]'),
  [
    `(float[2] s, float[2,3] x) => (float[2] t, float[2,3] y) {
      t, y = Scan <num_scan_inputs = 1, scan_input_axes = [-1], scan_input_directions = [1], scan_output_axes = [1],
        scan_output_directions = [1], body = b (float[2] a, float[2] e) => (float[2] sum, float[2] out) {
          k = Constant <value = float[2] {2, 3}> () sum = Add(a, e) out = Mul(sum, k) }> (s, x) }`,
    ONE_CORE,
  ],
  [
    `(float[N] x) => (float[N] z, float[3,N] y) { m = Constant <value = int64 {3}> () go = Constant <value = bool {1}> ()
      z, y = Loop <body = b (int64 i, bool c, float[N] a) => (bool d, float[N] sum, float[N] out) {
        d = Identity(c) f = Cast <to = 1> (i) sum = Add(a, f) out = Mul(sum, x) }> (m, go, x) }`,
    ONE_CORE,
  ],
  [
    `(bool c, float[N] x) => (float[N] y) { y = If <then_branch = a () => (float[N] p) { p = Log(x) },
      else_branch = b () => (float[N] q) { q = Mul(x, x) }> (c) }`,
    ONE_CORE,
  ],
] satisfies Case[];
