import { OnnxFnError, unlessRefused } from "../diagnostics/error.ts";
import type { Model } from "../graph/model.ts";
import type { Node } from "../graph/node.ts";
import type { Value } from "../graph/value.ts";
import type { InputOptions } from "../infer/fix-inputs.ts";
import { separateNamedSizes } from "../infer/separate-sizes.ts";
import {
  expandForComparison,
  hasWeightsToWiden,
  surplusActivations,
  surplusOperators,
} from "../legalize/see-through.ts";
import { adaptersOf } from "../lowerings/versions/index.ts";
import { OLDEST_OPSET } from "../lowerings/versions/route.ts";
import { Inliner } from "../rewrite/inline.ts";
import { Rewriter } from "../rewrite/rewriter.ts";
import type { Sample } from "../rewrite/sample.ts";
import { latestOpsetOf, type OpId } from "../schema/signature.ts";
import { simplifyModel } from "../simplify/simplifier.ts";
import type { SameBytes } from "../tensor/range-comparer.ts";
import { asTensorType, type Dims } from "../tensor/value-type.ts";
import { type ComparisonOptions, compareModels, type ModelVerdict } from "../verify/models.ts";
import type { EvaluatedRegion } from "../verify/verdict.ts";
import type { Engine } from "./engine.ts";
import { contentsOf, type OnnxModel, takeContents, withFixedInputs } from "./model.ts";
import { type Outline, outlineOf, requireWhole } from "./rewriting.ts";

export interface VerifyOptions extends ComparisonOptions {
  /** Runs the whole models in place of the built-in evaluator. */
  readonly engine?: Engine;
  /** Fixes the shapes of these inputs in both models first, as it was done for `simplify` or `expand`. */
  readonly shapes?: InputOptions["shapes"];
  /** Takes the initializers that are also listed as inputs for constants, in both models. */
  readonly freezeWeights?: boolean;
}

export interface VerifyResult extends ModelVerdict {
  /** The names of the two models. */
  readonly models: readonly [string, string];
  /** The name of the engine, if it is not the built-in one. */
  readonly engine?: string;
  /** The vendor operators that were taken to be their bodies. */
  readonly throughBodies?: readonly string[];
  /** The models were compared after both had been simplified, since some part was not shown equal before. */
  readonly isSimplified?: boolean;
}

/** Inlining is substitution, so a call and its body need no evaluation to be found equal. The same holds for a vendor operator. */
function comparable(handle: OnnxModel, other: OnnxModel, expanded: Set<OpId>): Model {
  const model = contentsOf(handle);
  requireWhole(handle, model);
  const surplus = surplusOperators(model, contentsOf(other));
  const expands = surplus.size > 0 || hasWeightsToWiden(model, contentsOf(other).opset);
  if (model.functions.size === 0 && !expands) return model;
  const copy = takeContents(handle);
  new Inliner(copy).inline(() => true);
  for (const operator of surplus) expanded.add(operator);
  if (expands) expandForComparison(copy, surplus, contentsOf(other).opset);
  return copy;
}

/** A copy in the normal form that `simplify` gives, with the activations spelled out that the other model lacks. */
function simplified(handle: OnnxModel, other: OnnxModel): Model {
  const model = takeContents(handle);
  new Inliner(model).inline(() => true);
  const activations = surplusActivations(model, contentsOf(other));
  if (activations.size > 0) expandForComparison(model, activations, model.opset);
  separateNamedSizes(model);
  simplifyModel(new Rewriter(model));
  return model;
}

/** Those of the named sizes that the other model has as that very number. */
function sizesFixedIn(other: OnnxModel, handle: OnnxModel, dims: VerifyOptions["dims"] = {}): InputOptions["dims"] {
  const shapeIn = (input: Value | undefined): Dims => asTensorType(input?.declared)?.shape ?? [];
  const fixed = Object.entries(dims).filter(([name, size]) =>
    contentsOf(handle).graph.inputs.some((input) => {
      const axis = shapeIn(input).indexOf(name);
      return (
        axis >= 0 && shapeIn(contentsOf(other).graph.inputs.find((twin) => twin.name === input.name))[axis] === size
      );
    }),
  );
  return fixed.length > 0 ? Object.fromEntries(fixed) : undefined;
}

/** True where no step between the two versions changes what an older node means. Any other node is evaluated. */
function meaningKeeper(): (node: Node, other: Node) => boolean {
  const boundaries = new Map<string, number[]>();
  return (node, other) => {
    const { opType, domain } = node;
    const [older, newer] = [Math.min(node.opset, other.opset), Math.max(node.opset, other.opset)];
    if (newer > (latestOpsetOf(domain) ?? 0)) return older === newer;
    if (node.signature === other.signature) return true;
    if (domain !== "" || older < OLDEST_OPSET) return false;
    const changes = boundaries.get(opType) ?? adaptersOf(opType).flatMap(({ boundary, up }) => (up ? boundary : []));
    boundaries.set(opType, changes);
    return changes.every((boundary) => boundary <= older || boundary > newer);
  };
}

function requireValid({ rtol, atol, dims = {} }: VerifyOptions): void {
  const usage = (message: string): OnnxFnError => new OnnxFnError("usage", "bad-input", message);
  for (const [name, tolerance = 0] of Object.entries({ rtol, atol }))
    if (!(Number.isFinite(tolerance) && tolerance >= 0)) throw usage(`${name} must be a number from 0 up`);
  for (const [name, size] of Object.entries(dims))
    if (!(Number.isInteger(size) && size >= 0)) throw usage(`the size of dimension "${name}" must be a whole number`);
}

const evidence = new WeakMap<VerifyResult["models"], { handles: OnnxModel[]; regions: EvaluatedRegion[] }>();

/** Both models in figures and their distinct regions, for drawing them. */
export function evidenceOf({ models }: VerifyResult): { outlines: Outline[]; samples: Sample[] } {
  const known = evidence.get(models);
  if (!known) throw new OnnxFnError("usage", "bad-input", "expected a result from verify");
  const samples = known.regions.map((region): Sample => {
    const [fewer] = [region.before.nodes, region.after.nodes].sort((a, b) => a.length - b.length);
    return {
      ...region,
      kind: "adaptation",
      name: fewer.at(-1)?.opType ?? "Identity",
      count: Math.max(1, region.count),
    };
  });
  return { outlines: known.handles.map((handle) => outlineOf(contentsOf(handle))), samples };
}

/** As `verify`, for a platform that compares bytes faster than a loop does. */
export async function verifyWith(
  sameBytes: SameBytes | undefined,
  givenFirst: OnnxModel,
  givenSecond: OnnxModel,
  options: VerifyOptions = {},
): Promise<VerifyResult> {
  requireValid(options);
  const { engine, shapes, freezeWeights } = options;
  const fixed = sizesFixedIn(givenSecond, givenFirst, options.dims);
  const dims = fixed
    ? Object.fromEntries(Object.entries(options.dims ?? {}).filter(([name]) => !Object.hasOwn(fixed, name)))
    : options.dims;
  const first = withFixedInputs(givenFirst, { shapes, freezeWeights, dims: fixed });
  const second = withFixedInputs(givenSecond, { shapes, freezeWeights });
  const models = [first.name, second.name] as const;
  evidence.set(models, { handles: [first, second], regions: [] });
  const comparison = { ...options, dims, sameBytes, keepsMeaning: meaningKeeper() };
  const expanded = new Set<OpId>();
  const verdict = await compareModels(comparable(first, second, expanded), comparable(second, first, expanded), {
    ...comparison,
    // An engine has kernels of its own for vendor operators, so matching their bodies does not answer for it.
    full: options.full || (engine !== undefined && expanded.size > 0),
    onRegions: (regions) => evidence.set(models, { handles: [first, second], regions }),
    runElsewhere: engine && ((side, inputs) => engine.run([first, second][side], inputs)),
  });
  const result = {
    models,
    engine: engine?.name,
    ...verdict,
    ...(expanded.size > 0 && { throughBodies: [...expanded].sort() }),
  };
  // A part may hold only for the sizes that reach it. If the runs agreed, equal normal forms explain such a part.
  if (verdict.outcome !== "undecided" || !verdict.runs?.compared || engine || options.inputs) return result;
  const forms = unlessRefused(() => [simplified(first, second), simplified(second, first)]);
  const retried = forms && (await compareModels(forms[0], forms[1], comparison));
  if (retried?.outcome !== "equivalent" || retried.runs) return result;
  evidence.set(models, { handles: [first, second], regions: [] });
  return { models, ...retried, isSimplified: true };
}

/** Whether two models compute the same. The first is the reference. What they share is not evaluated. */
export const verify = (first: OnnxModel, second: OnnxModel, options?: VerifyOptions): Promise<VerifyResult> =>
  verifyWith(undefined, first, second, options);
