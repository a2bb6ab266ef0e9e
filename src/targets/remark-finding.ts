import type { Code } from "../diagnostics/code.ts";
import type { Finding } from "../diagnostics/finding.ts";
import type { Node } from "../graph/node.ts";
import { opIdOf } from "../schema/signature.ts";
import { isFault } from "./limit.ts";
import { limitText } from "./limit-text.ts";
import type { Remark } from "./placement.ts";
import type { Target } from "./target.ts";

const LIMIT_CODES = {
  attribute: "target-lacks-attribute",
  constant: "target-needs-constant",
  other: "target-limit",
} as const;

const nameOf = ({ domain, opType }: Node): string => opIdOf(domain, opType);

/** "opsets 10 to 21": the span of every range in which the target has the operator. */
function spanText(target: Target, node: Node): string {
  const ranges = target.rangesOf(node.opType, node.domain);
  const low = Math.min(...ranges.map(({ from }) => from ?? 1));
  const high = Math.max(...ranges.map(({ to }) => to ?? Infinity));
  if (low <= node.opset && node.opset <= high) return "at other opsets";
  return high === Infinity ? `from opset ${low}` : `at opsets ${low} to ${high}`;
}

function lack({ node, lookup }: Remark, target: Target): { code: Code; what: string; help?: string } {
  const name = nameOf(node);
  switch (lookup.kind) {
    case "no-version":
      return {
        code: "target-lacks-version",
        what: `${name} at opset ${node.opset}`,
        help: `it has ${name} ${spanText(target, node)}`,
      };
    case "no-type":
    case "doubtful-type":
      return {
        code: "target-lacks-type",
        what: `${name} for ${lookup.type}`,
        help: `it lists ${lookup.allowed.filter((type) => !type.includes("(")).join(", ") || "other types"} there`,
      };
    case "breaks-limit": {
      const { limit, found, topic } = lookup.breach;
      return {
        code: isFault(limit) ? "target-fault" : LIMIT_CODES[topic],
        what: found ? `${name} with ${found}` : name,
        help: limit.needs || limit.note ? `there, ${limitText(limit)}` : undefined,
      };
    }
    default:
      return { code: "target-lacks-operator", what: name };
  }
}

/** What to tell of a remark on `node`, which is of the kind of `remark.node` or is inlined into it. */
export function remarkFinding(remark: Remark, node: Node, target: Target): Finding {
  const { lookup, outcome } = remark;
  const { code, what, help } = lack(remark, target);
  const origin = nameOf(remark.node) === nameOf(node) ? "" : `, which the body of ${nameOf(node)} needs`;
  if (lookup.kind === "breaks-limit" && isFault(lookup.breach.limit)) {
    const verb = lookup.breach.limit.effect === "crash" ? "crashes on" : "gives wrong results for";
    return { code, severity: "error", message: `${target.name} ${verb} ${what}${origin}`, help };
  }
  if (outcome === "fails") return { code, severity: "error", message: `${target.name} has no ${what}${origin}`, help };
  if (outcome === "falls-back") {
    const message = `${target.name} has no ${what}${origin}; it falls back to the CPU`;
    return { code: "cpu-fallback", severity: "warning", message, help };
  }
  if (lookup.kind === "doubtful-type") {
    const message = `${target.name} does not list ${what}${origin}; it may still load`;
    return { code: "target-unlisted-type", severity: "warning", message, help };
  }
  if (lookup.kind === "converted") {
    const message = `${target.name} computes ${lookup.type} as ${lookup.to}`;
    return { code: "target-converts-type", severity: lookup.type === "double" ? "warning" : "note", message };
  }
  const message =
    outcome === "unknown"
      ? `${target.name} would inline ${nameOf(remark.node)}, whose body could not be written and was not checked`
      : `a type is unknown, so only the operator and its version were checked for ${target.name}`;
  return {
    code: "target-unchecked",
    severity: outcome === "unknown" ? "warning" : "note",
    message,
    help: "declare types and shapes in the model's value_info",
  };
}
