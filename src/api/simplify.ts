import { concerning, refuse } from "../diagnostics/error.ts";
import type { Finding } from "../diagnostics/finding.ts";
import type { Model } from "../graph/model.ts";
import { Stem } from "../graph/names.ts";
import type { Node } from "../graph/node.ts";
import { declareInferredSizes } from "../infer/fix-inputs.ts";
import { separateNamedSizes } from "../infer/separate-sizes.ts";
import { NO_NAMES, operatorNamed, unknownName } from "../legalize/names.ts";
import { legalize } from "../legalize/phases.ts";
import { Rewriter } from "../rewrite/rewriter.ts";
import { operatorsOf } from "../schema/signature.ts";
import { simplifyModel } from "../simplify/simplifier.ts";
import { storedBytes } from "../simplify/size-limit.ts";
import { allowedBy } from "../simplify/target.ts";
import { resolveTarget } from "../targets/index.ts";
import { type OnnxModel, withFixedInputs } from "./model.ts";
import { beginRewrite, finishRewrite, outlineOf, type RewriteOptions, type RewriteResult } from "./rewriting.ts";
import { rewriteForRunner } from "./runner.ts";

export type SimplifyOptions = RewriteOptions;

export interface SimplifyResult extends RewriteResult {
  /** The size of the stored tensors, in the model's file and in data files. */
  readonly weightBytes: { readonly before: number; readonly after: number };
}

/** Any operator may be named, also one that has no lowering. */
function operatorsNamed(names: readonly string[], model: Model): Set<string> {
  const known = [...operatorsOf(""), ...Object.keys(model.countOperators())];
  return new Set(
    names.map((name) => {
      const operator = operatorNamed(name, known);
      if (operator) return operator;
      throw unknownName(name, known, "operator");
    }),
  );
}

function selectionOf(
  named: Set<string> | undefined,
  kept: Set<string> | undefined,
): ((node: Node) => boolean) | undefined {
  if (!named && !kept) return undefined;
  // A rewrite leaves an Identity for its readers to step over.
  return (node) =>
    (node.is("Identity") && node.origin instanceof Stem) || (!kept?.has(node.id) && (named?.has(node.id) ?? true));
}

function overridableWeights({ graph }: Model): Finding | undefined {
  const { length } = graph.inputs.filter(({ isInput, initializer }) => isInput && initializer);
  if (length === 0) return undefined;
  return {
    code: "weights-are-inputs",
    severity: "warning",
    message: `nothing is folded from an initializer that is also listed as an input, and the model has ${length}`,
    help: "if no caller overrides them, as in most old exports, add --freeze-weights",
  };
}

/** Folds what is constant and removes what has no effect. */
export const simplify = (model: OnnxModel, options: SimplifyOptions = {}): Promise<SimplifyResult> =>
  rewriteForRunner(model, options, simplifyOnce);

async function simplifyOnce(given: OnnxModel, options: SimplifyOptions): Promise<SimplifyResult> {
  const handle = withFixedInputs(given, options);
  const model = beginRewrite(handle);
  const [before, bytesBefore] = [outlineOf(model), storedBytes(model)];
  const { verify, opset, irVersion } = options;
  const [named, kept] = [options.ops, options.keep].map((names) => names && operatorsNamed(names, model));
  const target = options.target === undefined ? undefined : resolveTarget(options.target);
  separateNamedSizes(model);
  const rewriter = new Rewriter(model, { verify });
  const settings = { selects: selectionOf(named, kept), allows: target && allowedBy(target, rewriter.facts) };
  concerning(handle.name, () => {
    if (model.hasTraining)
      refuse("training-model", "training changes this model's weights, so none is constant", "export it for inference");
    simplifyModel(rewriter, settings);
    if (opset === undefined && irVersion === undefined && !target) return;
    const selection = {
      scope: "none",
      added: NO_NAMES,
      kept: { ...NO_NAMES, operators: kept ?? new Set<string>() },
    } as const;
    legalize(rewriter, { selection, opset, irVersion, target });
    if (!rewriter.findings.hasErrors) simplifyModel(rewriter, settings);
  });
  if (model.isModified) declareInferredSizes(model, rewriter.facts);
  const overridable = overridableWeights(model);
  if (overridable) rewriter.findings.add(overridable);
  return {
    ...finishRewrite(handle, before, rewriter, options),
    weightBytes: { before: bytesBefore, after: storedBytes(model) },
  };
}
