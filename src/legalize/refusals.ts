import { refuse } from "../diagnostics/error.ts";
import { type Finding, isError } from "../diagnostics/finding.ts";
import type { Fragment } from "../graph/builder.ts";
import type { Facts } from "../graph/facts.ts";
import type { Node } from "../graph/node.ts";
import { isMisfit, typeGroupsOf, typeNamesOf } from "../graph/type-groups.ts";
import type { Inference } from "../infer/inference.ts";
import { ANY_OPERATOR, type Lowering } from "../lowerings/lowering.ts";
import { SEARCH_LIMIT } from "./effort.ts";
import type { Refusal } from "./plan.ts";

/** A lowering that led nowhere. */
export interface Attempt {
  readonly lowering: Lowering;
  /** Undefined if its condition does not hold. */
  readonly finding?: Finding;
  /** The node of its result that has no legal form, if it got that far. */
  readonly inner?: Node;
}

/** For a node that its own lowerings have led back to. It says nothing of why the node is refused. */
export const CYCLE: Refusal = {
  finding: { ...SEARCH_LIMIT, message: "each other form of this node leads back to it" },
};

/** What a lowering does to a node, for summaries and refusals: "expand Mish", "write Min as Max of the negated". */
export function titleOf({ kind, name, definition }: Lowering, { opType }: Node, opset: number): string {
  if (kind === "body") return `expand ${definition?.signature.id ?? opType}`;
  return kind === "version" ? `${name} ${opType} for opset ${opset}` : `write ${opType} ${name}`;
}

export const unknownAttributeRefusal = ({ opType }: Node, name: string): Refusal => ({
  finding: {
    code: "unknown-attribute",
    severity: "error",
    message: `cannot rewrite ${opType}: it has the attribute ${name}, which we do not know and which may change its result`,
    help: "update onnx-fn, or remove the attribute if it has no effect",
  },
});

export const keptRefusal = ({ opType }: Node, opset: number): Refusal => ({
  finding: {
    code: "kept-operator",
    severity: "error",
    message: `opset ${opset} cannot hold this ${opType}`,
    help: "do not keep it",
  },
});

/** With `--literal` a user may ask for other numbers, but never gets an invalid model or a mended body. */
export function requireValidTypes({ nodes }: Fragment, facts: Facts): void {
  for (const node of nodes) {
    const misfit = node.signature && typeGroupsOf(node, node.signature).find((group) => isMisfit(group, facts));
    if (!misfit) continue;
    const message = `the documented body gives ${typeNamesOf(misfit, facts).join(" with ")} to ${node.opType}, which is invalid`;
    refuse("literal-invalid", message, "leave out --literal for a corrected body");
  }
}

/** Nothing else checks the shapes that an operator outside the standard is given. */
export function requireFittingBody({ nodes }: Fragment, facts: Inference): void {
  const fault = nodes.flatMap((node) => facts.contradictions(node)).find(isError);
  if (fault) refuse(fault.code, `its inputs do not fit, since in its body ${fault.message}`, fault.help);
}

const wantsFixedSizes = ({ finding }: Attempt): boolean =>
  finding?.code === "unknown-size" || finding?.code === "needs-fixed-shape";

const isPastLimit = ({ finding }: Attempt): boolean =>
  finding?.code === "unroll-limit" || finding?.code === "conversion-limit";

/** Forms, and what fits every operator, are tried on the off chance. That they fail tells the user nothing. */
const isWorthNaming = ({ kind, operators }: Lowering): boolean => kind !== "form" && !operators.includes(ANY_OPERATOR);

/** Names the objection, and the nearest thing that would work. */
export function refusalOf(
  node: Node,
  objection: Finding | undefined,
  attempts: readonly Attempt[],
  opset: number,
): Refusal {
  const failed = attempts.filter(
    ({ finding, lowering }) => finding && finding !== CYCLE.finding && isWorthNaming(lowering),
  );
  const nearest = (objection && (failed.find(wantsFixedSizes) ?? failed.findLast(isPastLimit))) ?? failed[0];
  if (!nearest?.finding) {
    const condition = attempts.find(({ lowering }) => lowering.when && isWorthNaming(lowering));
    const help = condition ? `\`onnx-fn ops ${node.id}\` shows the conditions of its other forms` : NO_FORM_HELP;
    return objection ? { finding: { ...objection, help: objection.help ?? help } } : CYCLE;
  }
  const { lowering, finding, inner } = nearest;
  const title = titleOf(lowering, node, opset);
  if (!objection || !isAboutTarget(objection)) {
    if (objection?.code === "type-too-new") return { finding: objection };
    if (lowering.kind === "version" && inner?.id === node.id) return { finding };
    const message = `cannot ${title}: ${finding.message.replace(/^cannot [^:]*: /, "")}`;
    return { finding: { ...finding, message, help: finding.help ?? objection?.help ?? `stay at opset ${node.opset}` } };
  }
  if (wantsFixedSizes(nearest)) {
    const message = `${objection.message}, and its other form needs fixed sizes`;
    return { finding: { ...objection, code: "needs-fixed-shape", message, help: finding.help } };
  }
  if (lowering.kind === "version")
    return { finding: inner?.id === node.id ? finding : { help: NO_FORM_HELP, ...objection } };
  return { finding: { ...objection, help: `we could ${title}, but ${finding.message}` } };
}

const NO_FORM_HELP = "we know no other way to write it; give it one with --define, or choose another runtime";

const isAboutTarget = ({ code }: Finding): boolean => code.startsWith("target-");
