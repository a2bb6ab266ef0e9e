import type { FileCopies } from "../graph/custom-definition.ts";
import { forEachNode } from "../graph/graph.ts";
import { functionKey, importedVersion, type LocalFunction, type Model } from "../graph/model.ts";
import type { Node } from "../graph/node.ts";
import { irVersionOfFunction } from "../legalize/ir-content.ts";
import { legalize } from "../legalize/phases.ts";
import type { Rewriter } from "../rewrite/rewriter.ts";

function importDomain(holder: Model | LocalFunction, { domain, opset }: Node): void {
  if (importedVersion(holder.imports, domain) === 0) holder.imports.push({ domain, version: opset });
}

/** Stores the definitions of the new custom nodes as local functions, so that the model runs without their file. */
export function storeDefinitions(rewriter: Rewriter, made: readonly Node[], irLimit: number): void {
  const { model } = rewriter;
  const definitions = new Set(made.map(({ operator }) => operator.definition));
  const copies: FileCopies = new Map();
  const functions = new Set([...definitions].flatMap((definition) => definition?.asFunctions?.(copies) ?? []));
  if (functions.size === 0) return;
  for (const local of functions) {
    const key = functionKey(local.domain, local.name, "");
    if (!model.functions.has(key)) model.functions.set(key, local);
    model.irVersion = Math.max(model.irVersion, irVersionOfFunction(local));
  }
  // A function and the model must agree on the version of each domain that the function uses.
  for (const holder of [model, ...model.functions.values()]) {
    forEachNode("body" in holder ? holder.body : holder.graph, (node) => {
      if (node.signature || ![model.functionOf(node), holder].some((local) => functions.has(local as LocalFunction)))
        return;
      const opset = importedVersion(model.imports, node.domain) || node.opset || 1;
      node.operator = {
        ...node.operator,
        opset,
        definition: model.functionOf(node) ? undefined : node.operator.definition,
      };
      importDomain(holder, node);
      importDomain(model, node);
    });
  }
  legalize(rewriter, { opset: model.opset, irVersion: Math.min(model.irVersion, irLimit) });
}
