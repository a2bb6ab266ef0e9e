import { concerning, OnnxFnError, refuse } from "../diagnostics/error.ts";
import type { Finding } from "../diagnostics/finding.ts";
import { didYouMean } from "../diagnostics/suggest.ts";
import type { Model } from "../graph/model.ts";
import type { Node } from "../graph/node.ts";
import { declareInferredSizes } from "../infer/fix-inputs.ts";
import { separateNamedSizes } from "../infer/separate-sizes.ts";
import { Rewriter } from "../rewrite/rewriter.ts";
import { operatorsOf } from "../schema/signature.ts";
import { simplifyModel } from "../simplify/simplifier.ts";
import { storedBytes } from "../simplify/size-limit.ts";
import { allowedBy } from "../simplify/target.ts";
import { resolveTarget } from "../targets/index.ts";
import { type OnnxModel, withFixedInputs } from "./model.ts";
import { beginRewrite, finishRewrite, outlineOf, type RewriteOptions, type RewriteResult } from "./rewriting.ts";

export type SimplifyOptions = RewriteOptions;

export interface SimplifyResult extends RewriteResult {
  /** How often each kind of rewrite was made. */
  readonly simplified: readonly { readonly rule: string; readonly count: number }[];
  /** The size of the stored tensors, in the model's file and in data files. */
  readonly weightBytes: { readonly before: number; readonly after: number };
}

/** Tests a node against operator names in any letter case. Throws for a name that is no operator. */
function namedIn(names: readonly string[], model: Model): (node: Node) => boolean {
  const known = new Set([...operatorsOf(""), ...Object.keys(model.countOperators())]);
  const operators = names.map((name) => {
    const operator = [...known].find((candidate) => candidate.toLowerCase() === name.toLowerCase());
    if (operator) return operator;
    throw new OnnxFnError("unknown-name", "bad-input", `${name} is no operator`, {
      help: didYouMean(name, known) ?? "`onnx-fn inspect` lists the model's operators",
    });
  });
  return ({ domain, opType }) => operators.includes(domain ? `${domain}.${opType}` : opType);
}

function selectionOf({ ops, keep }: SimplifyOptions, model: Model): ((node: Node) => boolean) | undefined {
  const [isNamed, isKept] = [ops, keep].map((names) => names && namedIn(names, model));
  if (!isNamed && !isKept) return undefined;
  // A rewrite leaves an Identity for its readers to step over.
  return (node) => !isKept?.(node) && (!isNamed || isNamed(node) || (node.is("Identity") && !node.origin?.source));
}

function overridableWeights({ graph }: Model): Finding | undefined {
  const { length } = graph.inputs.filter(({ isInput, initializer }) => isInput && initializer);
  if (length === 0) return undefined;
  return {
    code: "weights-are-inputs",
    severity: "warning",
    message: `${length} of the initializers ${length === 1 ? "is" : "are"} also listed as an input, so nothing is folded from ${length === 1 ? "it" : "them"}`,
    help: "if no caller overrides them, as in most old exports, add --freeze-weights",
  };
}

/** Folds what is constant and removes what has no effect. */
export async function simplify(given: OnnxModel, options: SimplifyOptions = {}): Promise<SimplifyResult> {
  const handle = withFixedInputs(given, options);
  const model = beginRewrite(handle);
  const [before, bytesBefore] = [outlineOf(model), storedBytes(model)];
  const { verify } = options;
  separateNamedSizes(model);
  const rewriter = new Rewriter(model, { verify });
  const target = options.target === undefined ? undefined : resolveTarget(options.target);
  const settings = {
    verify,
    selects: selectionOf(options, model),
    allows: target && allowedBy(target, rewriter.facts),
  };
  const counts = concerning(handle.name, () => {
    if (model.hasTraining)
      refuse("training-model", "training changes this model's weights, so none is constant", "export it for inference");
    return simplifyModel(rewriter, settings);
  });
  if (model.isModified) declareInferredSizes(model, rewriter.facts);
  const overridable = overridableWeights(model);
  if (overridable) rewriter.findings.add(overridable);
  return {
    ...finishRewrite(handle, before, rewriter, options),
    simplified: Array.from(counts, ([rule, count]) => ({ rule, count })),
    weightBytes: { before: bytesBefore, after: storedBytes(model) },
  };
}
