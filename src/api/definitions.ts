import { checkArity } from "../check/arity.ts";
import { checkAttributes } from "../check/attributes.ts";
import { checkGraph } from "../check/graphs.ts";
import { RESTAMP_HELP } from "../check/operators.ts";
import { Findings, isError } from "../diagnostics/finding.ts";
import { forEachNode } from "../graph/graph.ts";
import { attachDefinitions } from "../infer/definitions.ts";
import { CustomDefinitions } from "../lowerings/custom-definitions.ts";
import { readDefinitions } from "../lowerings/user/definitions.ts";
import type { DefinitionFile, WrittenFunction } from "../lowerings/user/read.ts";

export type { DefinitionFile };

/** A folder of models is checked with one list of files, which is read once. */
const known = new WeakMap<readonly DefinitionFile[], CustomDefinitions>();

/** A body is copied into models, so its nodes must pass the rules that `check` has for theirs. */
function requireValidNodes({ local, holder, fail }: WrittenFunction): void {
  forEachNode(local.body, (node) => {
    const findings = new Findings();
    if (node.signature) checkArity(node, node.signature, findings);
    checkAttributes(node, findings);
    for (const subgraph of node.subgraphs) checkGraph(subgraph, holder, findings);
    const error = findings.list().find(isError);
    if (!error) return;
    const ownHelp = `see its signature at opset ${node.opset}`;
    fail(error.message, error.help?.replace(RESTAMP_HELP, ownHelp) ?? ownHelp, node);
  });
}

/** The vendors' operators, and those that the files define. Throws for an error in a file. */
export function definitionsIn(files: readonly DefinitionFile[] = []): CustomDefinitions {
  if (files.length === 0) return new CustomDefinitions();
  let all = known.get(files);
  if (all) return all;
  const { definitions, written } = readDefinitions(files, [...new CustomDefinitions().all().keys()]);
  written.forEach(requireValidNodes);
  all = new CustomDefinitions(definitions);
  // A body may call vendor operators, and in its subgraphs other definitions. None of them is a local function there.
  for (const holder of new Set(written.map((one) => one.holder))) {
    holder.functions.clear();
    attachDefinitions(holder, all.of.bind(all));
  }
  known.set(files, all);
  return all;
}
