import { placeOf } from "../graph/locate.ts";
import type { Node } from "../graph/node.ts";
import { BUILDING_BLOCKS } from "../lowerings/functions/index.ts";
import type { Rewriter } from "../rewrite/rewriter.ts";
import type { Named } from "../rewrite/selection.ts";
import { FUNCTION_OPERATORS, latestOpsetOf, type Signature } from "../schema/signature.ts";
import { expandWhere } from "./expand-where.ts";

export interface Selection {
  /** `default` is all but the building blocks; `all` is every version that has a body. */
  readonly scope: "none" | "default" | "all";
  readonly added: Named;
  readonly kept: Named;
}

function selects({ scope, added, kept }: Selection, { opType, hasBody }: Signature): boolean {
  if (kept.operators.has(opType) || !FUNCTION_OPERATORS.includes(opType)) return false;
  if (added.operators.has(opType)) return true;
  return scope !== "none" && (!BUILDING_BLOCKS.has(opType) || (scope === "all" && hasBody));
}

export function inlineSelected({ inliner }: Rewriter, { scope, added, kept }: Selection): void {
  inliner.inline((local) => !kept.functions.has(local) && (scope !== "none" || added.functions.has(local)));
}

/** Expands the selected function operators, and those in their bodies, until none is left. */
export function expandSelected(rewriter: Rewriter, selection: Selection): void {
  if (selection.scope === "none" && selection.added.operators.size === 0) return;
  const decisions = new Map<Signature, boolean>();
  const isSelected = (signature: Signature): boolean =>
    decisions.get(signature) ?? (decisions.set(signature, selects(selection, signature)).get(signature) as boolean);

  expandWhere(
    rewriter,
    ({ operator: { signature } }) => signature !== undefined && isSelected(signature),
    (node) => (isTooNew(rewriter, node, selection) ? undefined : rewriter.expand(node)),
  );
}

/** An opset past ours may have changed the operator, so its node stays as it is. */
function isTooNew({ findings }: Rewriter, node: Node, { added }: Selection): boolean {
  const latest = latestOpsetOf(node.domain) ?? 0;
  if (node.opset <= latest) return false;
  const severity = added.operators.has(node.opType) ? "error" : "warning";
  const message = `${node.opType} is not expanded: opset ${node.opset} is newer than ${latest}, the newest that we know`;
  findings.add({ code: "unknown-opset", severity, message, help: "update onnx-fn, or export at an older opset" }, () =>
    placeOf(node),
  );
  return true;
}
