import { Copier } from "../../src/graph/copy.ts";
import type { Value } from "../../src/graph/value.ts";
import { Inference } from "../../src/infer/inference.ts";
import { verifyRewrite } from "../../src/verify/rewrite.ts";
import type { Rewrite, RewriteVerdict } from "../../src/verify/verdict.ts";
import { decodeText } from "../support/models.ts";

export const modelText = (inputs: string, outputs: string, body: string, opset = 24): string =>
  `<ir_version: 10, opset_import: ["": ${opset}, "custom": 1]> g (${inputs}) => (${outputs}) { ${body} }`;

/** A scalar Constant node. */
export const scalar = (name: string, value: number, type = "float"): string =>
  type === "float" || type === "double"
    ? `${name} = Constant <value = ${type} {${value}}> ()`
    : `${name}_wide = Constant <value = float {${value}}> () ${name} = CastLike(${name}_wide, x)`;

/** Two bodies that compute `y` from the same inputs. */
export function rewriteOf(inputs: string, before: string, after: string, opsets = [24, 24]): Rewrite {
  const [first, second] = [before, after].map((body, i) => decodeText(modelText(inputs, "y", body, opsets[i])));
  const copier = new Copier();
  for (const [i, input] of second.graph.inputs.entries()) copier.twins.set(input, first.graph.inputs[i]);
  const nodes = second.graph.nodes().map((node) => copier.node(node));
  return {
    before: { opset: opsets[0], nodes: first.graph.nodes(), outputs: first.graph.outputs },
    after: { opset: opsets[1], nodes, outputs: second.graph.outputs.map((output: Value) => copier.twinOf(output)) },
    facts: new Inference(first),
  };
}

export const verdictOf = (...parts: Parameters<typeof rewriteOf>): RewriteVerdict => verifyRewrite(rewriteOf(...parts));
