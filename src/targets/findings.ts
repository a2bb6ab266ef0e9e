import type { Code } from "../diagnostics/code.ts";
import { type Finding, Findings } from "../diagnostics/finding.ts";
import { shellWord } from "../diagnostics/shell-word.ts";
import type { Facts } from "../graph/facts.ts";
import { placeOf } from "../graph/locate.ts";
import type { Model } from "../graph/model.ts";
import type { Node } from "../graph/node.ts";
import { normalDomain } from "../schema/signature.ts";
import { isStatic } from "../tensor/value-type.ts";
import { forEachReachedNode, TOO_MANY_CALLS } from "./calls.ts";
import { releaseOf } from "./compose.ts";
import { isOccasional } from "./limit.ts";
import { LimitSet } from "./limit-set.ts";
import { limitText } from "./limit-text.ts";
import { Placement } from "./placement.ts";
import { remarkFinding } from "./remark-finding.ts";
import type { Target } from "./target.ts";

function addVersionFindings({ opset, irVersion, imports }: Model, target: Target, findings: Findings): void {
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

/** One finding for each input with a free size, if the target needs fixed shapes. */
function fixedShapeFindings({ graph }: Model, target: Target, facts: Facts): Finding[] {
  if (!target.needsFixedShapes) return [];
  return graph.inputs.flatMap((input): Finding[] => {
    const shape = facts.shape(input);
    if (input.initializer || facts.type(input)?.kind !== "tensor" || isStatic(shape)) return [];
    const sizes = shape?.map((size) => (typeof size === "number" ? size : "SIZE")).join(",") ?? "SIZES";
    return [
      {
        code: "needs-fixed-shape",
        severity: "error",
        message: `${target.name} needs fixed shapes, and input "${input.name}" has a free size`,
        help: `add --shape ${shellWord(`${input.name}=${sizes}`)}`,
      },
    ];
  });
}

/** This is about the file and not its graph, so it is no part of `targetFindings`: saving can mend it. */
export function externalDataFindings({ externalTensors }: Model, target: Target): Finding[] {
  if (target.readsExternalData || externalTensors.length === 0) return [];
  const message = `${target.name} does not read weights from another file`;
  return [{ code: "target-external-data", severity: "error", message, help: "write the model with --embed-data" }];
}

/** Notes on the nodes that the target takes and may get wrong. Nothing is refused for them. */
export function unreliableFindings(model: Model, target: Target, facts: Facts): Finding[] {
  const limits = new LimitSet(target.allLimits.limits.filter(isOccasional));
  if (limits.limits.length === 0) return [];
  const findings = new Findings();
  forEachReachedNode(model, facts, (node, written) => {
    const breach = limits.breachBy(node, facts);
    if (!breach || !target.runs(node, facts)) return;
    const message = `on ${target.name}, ${limitText(breach.limit)}`;
    const bodyHelp = node.signature?.hasBody ? `if its results are wrong, expand with --op ${node.opType}` : undefined;
    const help = breach.limit.effect === "risky" ? "expand --target avoids that where it can" : bodyHelp;
    findings.add({ code: "target-unreliable", severity: "note", message, help }, () => placeOf(written));
  });
  return findings.list();
}

/** Everything that stands between a model and a target, and what the profile cannot tell. */
export function targetFindings(model: Model, target: Target, facts: Facts): Finding[] {
  const findings = new Findings();
  const placement = new Placement(target, facts);
  addVersionFindings(model, target, findings);
  for (const finding of fixedShapeFindings(model, target, facts)) findings.add(finding);
  const visit = (node: Node, written: Node): void => {
    if (model.functionOf(node)) {
      if (target.takesCall(node, facts)) return;
      const isKnown = target.inlinesLocalFunctions === false;
      const message = `${target.name} ${isKnown ? "does not" : "is not known to"} inline local functions`;
      findings.add({ code: "target-lacks-functions", severity: "error", message }, () => placeOf(written));
      return;
    }
    const ownRemarks = placement.remarksOn(node);
    const patternRemarks = placement.patternRemarksOn(node);
    if (ownRemarks.length === 0 && patternRemarks.length === 0) return;
    const remarks = [...ownRemarks, ...patternRemarks];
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
  const { version, source, confirmed } = target.profile;
  const release = releaseOf(target.name.split("@")[1]);
  const versioned = `operator table${version ? ` of ${version}` : ""}`;
  const table =
    release && release !== releaseOf(version)
      ? `this release's opsets and the ${versioned}, the nearest that we have`
      : confirmed
        ? `the ${versioned}`
        : source?.date
          ? `the ${versioned}, ${source.date}`
          : `an undated ${versioned}`;
  const gaps = [!target.statesTypes && "types are not covered", !confirmed && "no runtime has confirmed it"];
  return [`by ${table}`, ...gaps.filter(Boolean)].join("; ");
}
