import type { Finding } from "../diagnostics/finding.ts";
import { didYouMean } from "../diagnostics/suggest.ts";
import type { Operator } from "../graph/node.ts";
import { traitsOf } from "../operators/traits.ts";
import { isRetired, RETIRED_SINCE } from "../schema/retired.ts";
import { latestOpsetOf, operatorsOf, type Signature, versionsOf } from "../schema/signature.ts";

/** In these domains an operator without a signature is a fault. In any other it is a custom one. */
const CLOSED_DOMAINS: readonly string[] = ["", "ai.onnx.ml", "ai.onnx.training"];

export const RESTAMP_HELP = "if the opset number was edited, restore it and convert with `onnx-fn expand --opset N`";

const STANDARD_HELP = "`onnx-fn expand --standard` writes it in standard operators";
const DEFINE_HELP = "give it a body with --define, to check or replace it";

/** The fault is only that a node is outside the standard, and `expand` can write it in standard operators. */
export const isCuredByBody = ({ help }: Finding): boolean => help === STANDARD_HELP;

export const domainText = (domain: string): string => (domain ? `domain ${domain}` : "the default domain");

function deprecation({ id, opType, domain, since }: Signature): Finding {
  const revived = versionsOf(opType, domain).find((version) => version.since > since && !version.deprecated);
  return {
    code: "deprecated-operator",
    severity: "error",
    message: `${opType} is deprecated ${revived ? `at opsets ${since} to ${revived.since - 1}` : `from opset ${since}`}`,
    help: revived
      ? `\`onnx-fn expand --op ${opType}\` replaces it, and \`--opset ${revived.since}\` converts it`
      : `use ${traitsOf(id).successor ?? "its successor"} instead`,
  };
}

/** What is wrong with calling this operator at all. `isLocal` says that the model has a function of its name. */
export function operatorFinding(
  { opType, domain, opset, signature, definition }: Operator,
  isLocal: boolean,
): Finding | undefined {
  if (opType === "")
    return {
      code: "missing-name",
      severity: "error",
      message: "a node names no operator",
      help: "export the model again",
    };
  if (opset === 0) {
    const message = `no opset is imported for ${domainText(domain)}`;
    return { code: "missing-import", severity: "error", message, help: "add the domain to opset_import" };
  }
  if (signature && !isRetired(signature.id)) return signature.deprecated ? deprecation(signature) : undefined;
  if (!CLOSED_DOMAINS.includes(domain)) {
    if (isLocal) return undefined;
    const message = `operators of ${domainText(domain)} are not standard, and were not checked`;
    return { code: "custom-operator", severity: "note", message, help: definition ? STANDARD_HELP : DEFINE_HELP };
  }
  if (definition?.witness) {
    const since = versionsOf(opType, domain)[0]?.since;
    const where = since ? `before opset ${since}, and the import is opset ${opset}` : "at any opset";
    const message = `the standard has no ${opType} ${where}; ${definition.witness}'s optimiser writes it, and few other runtimes take it`;
    return { code: since ? "operator-too-new" : "unknown-operator", severity: "error", message, help: STANDARD_HELP };
  }
  if (domain === "" && (isRetired(opType) || traitsOf(opType).experimental)) {
    const message = `${opType} is an experimental operator that the standard has dropped`;
    const help = signature
      ? `\`onnx-fn expand --opset ${Math.max(opset, RETIRED_SINCE)}\` replaces it`
      : "export with a newer exporter";
    return { code: "experimental-operator", severity: "warning", message, help };
  }
  const [first] = versionsOf(opType, domain);
  if (first && first.since > opset) {
    const message = `${opType} needs opset ${first.since}, and the import is opset ${opset}`;
    return { code: "operator-too-new", severity: "error", message, help: RESTAMP_HELP };
  }
  const help =
    opset > (latestOpsetOf(domain) ?? Infinity)
      ? "it may be newer than this release of onnx-fn"
      : isLocal
        ? "give the local function a domain of its own"
        : (didYouMean(opType, operatorsOf(domain)) ?? "a custom operator needs a domain of its own");
  return {
    code: "unknown-operator",
    severity: "error",
    message: `${domainText(domain)} has no operator ${opType}`,
    help,
  };
}
