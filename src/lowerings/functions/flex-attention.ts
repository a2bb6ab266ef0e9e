import type { Builder, Settings } from "../../graph/builder.ts";
import type { Value } from "../../graph/value.ts";
import type { ElementType } from "../../tensor/element-type.ts";
import { tensorType } from "../../tensor/value-type.ts";
import type { Definition } from "./definition.ts";
import { scaleFactors, sharedType, withHeadsOf } from "./heads.ts";
import { inlineGraph } from "./inline.ts";
import { typeAttribute, workingType } from "./precision.ts";

function exampleSettings(builder: Builder, element: ElementType): Settings {
  const type = tensorType(workingType(element), [2, 4, 3, 5]);
  return { score_mod: builder.subgraph("score_mod", [type], ([scores]) => [builder.call("Tanh", [scores])], [type]) };
}

export const flexAttention: Definition = {
  opType: "FlexAttention",
  domain: "ai.onnx.preview",
  example: {
    inputs: [{ shape: [2, 4, 3, 8] }, { shape: [2, 2, 5, 8] }, { shape: [2, 2, 5, 8] }],
    settings: exampleSettings,
  },
  documented(op, node) {
    const type = sharedType(op, node);
    const softmaxType = typeAttribute(node, "softmax_precision", () => workingType(type));
    const query = node.input(0);
    const [keys, values] = [1, 2].map((i) => withHeadsOf(op, node.input(i), query));
    const modified = (name: string, data: Value): Value => {
      const modifier = node.get("graph", name);
      return modifier ? inlineGraph(op, modifier, [data], 1)[0] : data;
    };
    const [queryFactor, keyFactor] = scaleFactors(op, node, query, type);
    const scores = op.call("MatMul", [op.Mul(query, queryFactor), op.Transpose(op.Mul(keys, keyFactor), [0, 1, 3, 2])]);
    const weights = op.call("Softmax", [modified("score_mod", op.cast(scores, softmaxType))], { axis: 3 });
    return op.cast(op.call("MatMul", [modified("prob_mod", weights), op.cast(values, softmaxType)]), type);
  },
};
