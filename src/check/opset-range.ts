import type { Finding } from "../diagnostics/finding.ts";
import type { Model } from "../graph/model.ts";
import { dryRun } from "../legalize/dry-run.ts";
import { type Signature, signatureOf } from "../schema/signature.ts";
import { asObstacles, expandCommand } from "./remedy.ts";
import type { OpsetRange } from "./result.ts";

/** The operators that `opset` lacks, and those that it has in another version. */
function operatorsInTheWay(model: Model, opset: number): string[] {
  const used = new Set<Signature | undefined>();
  model.forEachNode((node) => used.add(node.operator.signature));
  const [lacking, changed] = [new Set<string>(), new Set<string>()];
  for (const signature of used) {
    if (signature?.domain !== "") continue;
    const there = signatureOf(signature.opType, opset);
    if (there !== signature) (!there || there.deprecated ? lacking : changed).add(signature.opType);
  }
  const list = (lead: string, names: Set<string>): string[] =>
    names.size > 0 ? [`${lead} ${[...names].sort().join(", ")}`] : [];
  return [...list(`opset ${opset} lacks`, lacking), ...list(`opset ${opset} has another version of`, changed)];
}

/** An error if the model's opset is outside the range, with the command that converts it or the obstacles to that. */
export function opsetFindings(model: Model, range: OpsetRange, modelWords: string, fresh: () => Model): Finding[] {
  const { min = 0, max = Infinity } = range;
  const { opset } = model;
  if (opset === 0 || (min <= opset && opset <= max)) return [];
  const goal = opset > max ? max : min;
  const inTheWay = operatorsInTheWay(model, goal).join("; ") || "no operator differs between the two";
  const obstacles = asObstacles(dryRun(fresh(), { opset: goal }));
  const command = expandCommand(modelWords, "--opset", String(goal));
  const finding: Finding = {
    code: opset > max ? "opset-too-new" : "opset-too-old",
    severity: "error",
    message: `the model is at opset ${opset}, ${opset > max ? "above" : "below"} ${goal}: ${inTheWay}`,
    help:
      obstacles.length === 0
        ? `this converts it: ${command}`
        : `\`${command}\` would refuse, for the reasons in the notes`,
  };
  return [finding, ...obstacles];
}
