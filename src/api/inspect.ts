import { unlessRefused } from "../diagnostics/error.ts";
import { Fuser } from "../fuse/fuser.ts";
import type { Model } from "../graph/model.ts";
import { functionName } from "../graph/model.ts";
import type { Value } from "../graph/value.ts";
import { separateNamedSizes } from "../infer/separate-sizes.ts";
import { lowestOpset } from "../legalize/dry-run.ts";
import { traitsOf } from "../operators/traits.ts";
import { Rewriter } from "../rewrite/rewriter.ts";
import { FUNCTION_OPERATORS, normalDomain } from "../schema/signature.ts";
import { simplifyModel } from "../simplify/simplifier.ts";
import { sizeOf } from "../tensor/tensor.ts";
import { asTensorType, typeText } from "../tensor/value-type.ts";
import type { FuseResult } from "./fuse.ts";
import { contentsOf, type OnnxModel, takeContents } from "./model.ts";
import { type Outline, outlineOf } from "./rewriting.ts";

export interface InterfaceEntry {
  readonly name: string;
  /** In ONNX text syntax, such as `float[batch,3]`. */
  readonly type: string;
  /** Of a tensor whose rank is stated. A free size is its name, or null. */
  readonly shape?: readonly (number | string | null)[];
  /** An input that an initializer gives a default. */
  readonly hasDefault: boolean;
}

export interface InspectResult extends Outline {
  readonly producer: string;
  /** The default domain is `ai.onnx`. */
  readonly imports: readonly { readonly domain: string; readonly version: number }[];
  readonly inputs: readonly InterfaceEntry[];
  readonly outputs: readonly InterfaceEntry[];
  /** The initializers of the main graph, the elements in them, and how many tensors of the model are in other files. */
  readonly weights: { readonly tensors: number; readonly elements: number; readonly external: number };
  readonly functions: readonly string[];
  /** The function operators. A building block is expanded only with `all` or by name. */
  readonly expandable: readonly {
    readonly operator: string;
    readonly count: number;
    readonly isBuildingBlock: boolean;
  }[];
  /** The operators outside the standard that have a body, which `expand` writes with `standard`. */
  readonly nonStandard: readonly { readonly operator: string; readonly count: number }[];
  /** What `fuse` finds, before verification. */
  readonly fusable: FuseResult["fused"];
  readonly atHigherOpset: FuseResult["atHigherOpset"];
  /** The nodes that `simplify` would remove, by operator and before verification. */
  readonly removable: readonly { readonly operator: string; readonly count: number }[];
  /** The lowest opset that `expand` can move the model to, before verification. */
  readonly lowestOpset: number;
}

const entryOf = ({ name, declared, initializer }: Value): InterfaceEntry => ({
  name,
  type: typeText(declared),
  shape: asTensorType(declared)?.shape?.map((size) =>
    typeof size === "number" && size < 0 ? null : size === "" ? null : (size ?? null),
  ),
  hasDefault: initializer !== undefined,
});

function trialFusion(copy: Model): Pick<InspectResult, "fusable" | "atHigherOpset"> {
  const fuser = new Fuser(new Rewriter(copy, { verify: false }), {
    verify: false,
    target: undefined,
    isSelected: () => true,
  });
  fuser.run();
  return { fusable: fuser.counts(), atHigherOpset: fuser.nearMisses.prospects() };
}

function trialSimplification(copy: Model): InspectResult["removable"] {
  const before = copy.countOperators();
  separateNamedSizes(copy);
  simplifyModel(new Rewriter(copy, { verify: false }));
  const after = copy.countOperators();
  return Object.entries(before)
    .map(([operator, count]) => ({ operator, count: count - (Object.hasOwn(after, operator) ? after[operator] : 0) }))
    .filter(({ count }) => count > 0);
}

function nonStandardOperators(model: Model, { operators }: Outline): InspectResult["nonStandard"] {
  const defined = new Set<string>();
  model.forEachNode((node) => {
    if (node.operator.definition) defined.add(node.id);
  });
  return Object.entries(operators).flatMap(([operator, count]) => (defined.has(operator) ? { operator, count } : []));
}

/** What a model holds, and what `expand`, `fuse` and `simplify` could do with it. */
export async function inspect(handle: OnnxModel): Promise<InspectResult> {
  const model = contentsOf(handle);
  const { graph } = model;
  const outline = outlineOf(model);
  const fresh = (): Model => takeContents(handle);
  const expandable = Object.entries(outline.operators).flatMap(([name, count]) => {
    const operator = name.replace(/^ai\.onnx\.preview\./, "");
    return FUNCTION_OPERATORS.includes(operator)
      ? { operator, count, isBuildingBlock: traitsOf(operator).buildingBlock === true }
      : [];
  });
  return {
    ...outline,
    producer: model.producer,
    imports: model.imports.map(({ domain, version }) => ({ domain: normalDomain(domain) || "ai.onnx", version })),
    // Below IR 4 every initializer is listed as an input, and is none.
    inputs: graph.inputs.filter((value) => value.isInput).map(entryOf),
    outputs: graph.outputs.map((value) => ({ ...entryOf(value), hasDefault: false })),
    weights: {
      tensors: graph.initializers.length,
      elements: graph.initializers.reduce((sum, { initializer }) => sum + sizeOf(initializer?.shape ?? []), 0),
      external: model.externalTensors.length,
    },
    functions: Array.from(model.functions.values(), functionName),
    expandable,
    nonStandard: nonStandardOperators(model, outline),
    // A model that no rewrite would take, for recursion or a missing data file, can still be looked at.
    ...(unlessRefused(() => trialFusion(fresh())) ?? { fusable: [], atHigherOpset: [] }),
    removable: unlessRefused(() => trialSimplification(fresh())) ?? [],
    lowestOpset: unlessRefused(() => lowestOpset(fresh)) ?? model.opset,
  };
}
