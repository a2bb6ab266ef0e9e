import { modelFromObject, modelFromText, objectFromModel } from "../support/encode-text.ts";

/** Ends any element or attribute that it might stand in, and opens elements of its own. */
export const HOSTILE = `"'></title></text></svg></pre><img src=x onerror=alert(1)><script>alert(1)</script>&lt;\u202e\x1b`;

/** A Mish and a custom operator, where every name that a model can choose is hostile. */
export function hostileModel() {
  const model = objectFromModel(
    modelFromText(`<ir_version: 8, opset_import: ["": 18, "custom": 1]>
      g (float[n] x) => (float[n] y) { m = Mish(x)  y = custom.Op(m) }`),
  );
  const { node, input, output } = model.graph;
  for (const port of [...input, ...output]) {
    port.name = HOSTILE + port.name;
    port.type.tensorType.shape.dim[0].dimParam = HOSTILE;
  }
  for (const one of node) {
    one.name = HOSTILE + one.opType;
    one.input = one.input.map((name) => HOSTILE + name);
    one.output = one.output.map((name) => HOSTILE + name);
  }
  node[1].opType = HOSTILE;
  return modelFromObject(model);
}
