import type { Code } from "../diagnostics/code.ts";
import { type Finding, Findings } from "../diagnostics/finding.ts";
import type { Facts } from "../graph/facts.ts";
import { placeOf } from "../graph/locate.ts";
import type { Model } from "../graph/model.ts";
import type { Node } from "../graph/node.ts";
import { normalDomain } from "../schema/signature.ts";
import { forEachReachedNode, TOO_MANY_CALLS } from "./calls.ts";
import { Placement } from "./placement.ts";
import { remarkFinding } from "./remark-finding.ts";
import type { Target } from "./target.ts";

function addLimitFindings({ opset, irVersion, imports }: Model, target: Target, findings: Findings): void {
  const { name, profile } = target;
  const { min = 0, max = Infinity } = target.opset;
  const add = (code: Code, message: string, isError = true): void =>
    findings.add({ code, severity: isError ? "error" : "warning", message: `${name} ${message}` });
  if (opset > max) add("target-opset", `stops at opset ${max}, and the model is at ${opset}`);
  if (opset > 0 && opset < min) {
    const start = profile.loadsOlderOpsets ? `guarantees nothing below opset ${min}` : `starts at opset ${min}`;
    add("target-opset", `${start}, and the model is at ${opset}`, !profile.loadsOlderOpsets);
  }
  if (irVersion > (target.irVersion ?? Infinity))
    add("target-ir-version", `stops at IR version ${target.irVersion}, and the model states ${irVersion}`);
  for (const { domain, version } of imports) {
    const limit = normalDomain(domain) === "" ? undefined : target.limitOf(domain);
    if (limit && version > limit)
      add("target-opset", `stops at version ${limit} of ${domain}, and the model imports ${version}`);
  }
}

/** Everything that stands between a model and a target, and what the profile cannot tell. */
export function targetFindings(model: Model, target: Target, facts: Facts): Finding[] {
  const findings = new Findings();
  const placement = new Placement(target, facts);
  addLimitFindings(model, target, findings);
  const visit = (node: Node, written: Node): void => {
    if (model.functionOf(node)) {
      if (target.takesCall(node, facts)) return;
      const isKnown = target.profile.inlinesFunctions === false;
      const message = `${target.name} ${isKnown ? "does not" : "is not known to"} inline local functions`;
      findings.add({ code: "target-lacks-functions", severity: "error", message }, () => placeOf(written));
      return;
    }
    const remarks = placement.remarksOn(node);
    if (remarks.length === 0) return;
    // A body may need one operator many times, which is still one finding for this node.
    const distinct = new Map(
      remarks.map((remark) => remarkFinding(remark, node, target)).map((one) => [one.message, one]),
    );
    for (const finding of distinct.values()) findings.add(finding, () => placeOf(written));
  };
  if (!forEachReachedNode(model, facts, visit, (call) => !target.runs(call, facts))) findings.add(TOO_MANY_CALLS);
  return findings.list();
}

/** What a verdict on this target rests on. */
export function basisOf(target: Target): string {
  const { version, source } = target.profile;
  const versioned = `operator table${version ? ` of ${version}` : ""}`;
  const table = source?.date ? `the ${versioned}, ${source.date}` : `an undated ${versioned}`;
  const release = target.name.includes("@") ? "this release's limits, and " : "";
  return `by ${release}${table}; ${target.statesTypes ? "" : "types, "}ranks and attribute limits are not covered`;
}
