import { expect, test } from "vitest";
import { check, load } from "../../src/index.ts";
import { modelFromText } from "../support/index.ts";

const ints = (name, type, values) => `${name} = Constant <value = ${type} {${values}}> ()`;

async function findingsOf(inputs, nodes, opset) {
  const imports = `"" : ${opset}, "ai.onnx.ml" : 4, "local" : 1`;
  const bytes = modelFromText(`<ir_version: 10, opset_import: [${imports}]>
    g (${inputs}) => (int64 n) { ${nodes} n = Size(y) }
    <domain: "local", opset_import: ["" : ${opset}]> Plus (a, b) => (c) { c = Add(a, b) }`);
  return (await check(await load(bytes))).findings.map(({ severity, code }) => `${severity} ${code}`);
}

const SUM = "body = b (float[2] s, float[2] e) => (float[2] t) { t = Add(s, e) }";

// In each row, «right|wrong» marks the one slip that damages a valid model.
test.each([
  ["error shape-mismatch", "float[n,3,4] x, float[«3|8»] p", "y = BatchNormalization(x, p, p, p, p)"],
  ["warning shape-mismatch", "float[n,3,4] x, float[«3|8»] p", "y = BatchNormalization(x, p, p, p, p)", 13],
  [
    "error invalid-argument",
    "float[n,3] x, float[3] p",
    "y = BatchNormalization <training_mode = «0|1»> (x, p, p, p, p)",
  ],
  ["warning shape-mismatch", "float[n,3,4] x, float[«3|8»] p", "y = InstanceNormalization(x, p, p)"],
  ["error invalid-axis", "float[n,4] x, float[4] p", "y = LayerNormalization <axis = «-1|-3»> (x, p)"],
  ["error invalid-axis", "float[n,4] x, float[4] p", "y = RMSNormalization <axis = «-1|-3»> (x, p)"],
  ["warning shape-mismatch", "float[n,«6|3»,9] x, float[4,3,2] w", "y = Conv <group = 2> (x, w)"],
  ["warning shape-mismatch", "float[n,3,9] x, float[4,3,2] w, float[«4|3»] b", "y = Conv(x, w, b)"],
  ["error shape-mismatch", "float[n,4,9] x, float[4,3,2] w", "y = ConvTranspose <group = «2|3»> (x, w)"],
  ["error shape-mismatch", "float[n,4] x", `${ints("k", "int64[«1|2»]", "«2|2,2»")} y, i = TopK(x, k)`],
  ["error wrong-rank", "float[n] x, float«|[1]» r", "y = Dropout(x, r)"],
  ["error wrong-rank", "int64[«2|2,1»] s", "y = ConstantOfShape(s)"],
  ["error wrong-rank", "float[2] x", `${ints("a", "int64«|[1]»", "3")} y = Range(a, a, a)`],
  ["error shape-mismatch", "int64[n] i, int64 d, float[«2|3»] v", "y = OneHot(i, d, v)"],
  ["error invalid-argument", "float[4] x", "y, z = Split «<num_outputs = 2>|» (x)"],
  ["error shape-mismatch", "float[1,1,4,4] x, float[1,2,2,«2|3»] g", "y = GridSample(x, g)"],
  ["error shape-mismatch", "float[1,1,4,4] x, float[3,4] r, int64[«3|2»] b", "y = RoiAlign(x, r, b)"],
  ["error shape-mismatch", "float[1,4,9] x, int64[2] i, int64[«2|3»] b", "y = Col2Im(x, i, b)"],
  ["error invalid-axis", "float[1,8,2] x", "y = DFT <axis = «1|2»> (x)", 19],
  ["error invalid-argument", "float[2,2] x", 'y = Einsum <equation = "ij->«i|k»"> (x)'],
  ["error invalid-argument", "float[2,2] x", "y = EyeLike <dtype = «1|99»> (x)"],
  ["error invalid-argument", "float[1,2,8] x", "y = Attention <q_num_heads = 2«, kv_num_heads = 2|»> (x, x, x)"],
  ["error invalid-argument", "float[1,2,3,4] x", "y = Attention «|<q_num_heads = 2>» (x, x, x)", 25],
  ["error shape-mismatch", "float[1,8,4] c, float[1,2,«4|5»] u", "y = TensorScatter(c, u)", 24],
  [
    "error invalid-argument",
    "float[1,2,8] x",
    'y, s = LinearAttention <q_num_heads = 2, kv_num_heads = 2, update_rule = "«linear|gated»"> (x, x, x)',
    27,
  ],
  ["error shape-mismatch", "float[«2|7»] a, float[3,2] x", `y = Scan <num_scan_inputs = 1, ${SUM}> (a, x)`],
  [
    "error invalid-argument",
    "int64[n] x",
    "y = ai.onnx.ml.LabelEncoder <keys_int64s = [1, 2], values_int64s = [«3, 4|3»]> (x)",
  ],
  ["error invalid-argument", "float[2] x", `${ints("p", "int64[2]", "0, «-2|-3»")} y = Pad(x, p)`],
  ["error invalid-argument", "float[2,3] x", "y = Transpose <perm = [«1|-1», 0]> (x)"],
  ["warning shape-mismatch", "float[2,5] x, int64[2] t, float[«5|7»] w", "y = NegativeLogLikelihoodLoss(x, t, w)"],
  ["error missing-input", "float[n] x", "y = local.Plus(«x, x|x»)"],
  ["error shape-mismatch", "float[n,4] x, float[«4|5»] b", "s = Shape(x) r = Reshape(x, s) y = Add(r, b)"],
])("%s: (%s) %s", async (finding, inputs, nodes, opset = 23) => {
  const variant = (side) => [inputs, nodes].map((text) => text.replace(/«(.*?)\|(.*?)»/g, side));
  expect(await findingsOf(...variant("$1"), opset)).toEqual([]);
  expect(await findingsOf(...variant("$2"), opset)).toEqual([finding]);
});
