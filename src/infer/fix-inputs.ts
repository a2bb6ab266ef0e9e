import { OnnxFnError } from "../diagnostics/error.ts";
import { didYouMean } from "../diagnostics/suggest.ts";
import { type Graph, graphsOf } from "../graph/graph.ts";
import type { Model } from "../graph/model.ts";
import type { Value } from "../graph/value.ts";
import { asTensorType, type Dim, shapesClash, tensorType, typeText, type ValueType } from "../tensor/value-type.ts";
import { Inference } from "./inference.ts";
import { mapDims, shapeWithin } from "./types.ts";

/** What to settle about a model's inputs before anything else is done. */
export interface InputOptions {
  /** Fixed shapes, by the input's name. A named size that a shape fixes is fixed in the other inputs too. */
  readonly shapes?: Readonly<Record<string, readonly number[]>>;
  /** Fixed sizes, by the name that the inputs give them, such as `batch`. */
  readonly dims?: Readonly<Record<string, number>>;
  /** Initializers that are also listed as inputs become constants. */
  readonly freezeWeights?: boolean;
}

const MOST_LISTED = 12;

function badUsage(message: string, help: string): never {
  throw new OnnxFnError("usage", "bad-input", message, { help });
}

function choiceAmong(typed: string, kind: string, names: readonly string[]): string {
  const listed = names.slice(0, MOST_LISTED).join(", ") + (names.length > MOST_LISTED ? ", ..." : "");
  return didYouMean(typed, names) ?? `its ${kind} are ${listed || "none"}`;
}

function requireSizes(name: string, sizes: readonly number[]): void {
  if (Array.isArray(sizes) && sizes.every((size) => Number.isSafeInteger(size) && size >= 0)) return;
  badUsage(`the sizes for "${name}" must be whole numbers from 0`, "leave out an input or a size to keep it free");
}

/** The inputs that get a shape, each checked against what the model fixes. */
function shapedInputs(inputs: readonly Value[], { shapes = {} }: InputOptions): Map<Value, readonly number[]> {
  const entries = Object.entries(shapes).map(([name, shape]) => {
    requireSizes(name, shape);
    const input = inputs.find((value) => value.name === name);
    const required = inputs.filter((value) => !value.initializer).map((value) => value.name);
    if (!input) badUsage(`the model has no input "${name}"`, choiceAmong(name, "inputs", required));
    const { declared, initializer } = input;
    if (declared && declared.kind !== "tensor")
      badUsage(`input "${name}" is ${typeText(declared)}, and only a tensor has a shape`, "use --dim for its sizes");
    if (shapesClash(declared?.shape, shape) || shapesClash(initializer?.shape, shape)) {
      const type = typeText(initializer ? tensorType(initializer.type, initializer.shape) : declared);
      badUsage(`input "${name}" is ${type}, so it cannot be [${shape}]`, "only its free sizes can be chosen");
    }
    return [input, shape] as const;
  });
  return new Map(entries);
}

/** The size that each name stands for. A name to which the shapes give two sizes stands for none. */
function namedSizes(
  inputs: readonly Value[],
  shaped: ReadonlyMap<Value, readonly number[]>,
  { dims = {} }: InputOptions,
): Map<Dim, Dim> {
  const names = inputs.flatMap(({ declared }) => shapeWithin(declared) ?? []).filter((dim) => typeof dim === "string");
  const sizes = new Map<Dim, Dim>(Object.entries(dims));
  for (const [name, size] of Object.entries(dims)) {
    requireSizes(name, [size]);
    if (names.includes(name)) continue;
    const help = names.length > 0 ? choiceAmong(name, "named sizes", [...new Set(names)]) : "use --shape instead";
    badUsage(`no input of the model has a size "${name}"`, help);
  }
  for (const [input, shape] of shaped) {
    for (const [axis, dim] of shapeWithin(input.declared)?.entries() ?? []) {
      if (typeof dim !== "string") continue;
      if (Object.hasOwn(dims, dim) && dims[dim] !== shape[axis])
        badUsage(`"${dim}" cannot be ${dims[dim]}, and ${shape[axis]} in "${input.name}"`, "give each size once");
      sizes.set(dim, sizes.has(dim) && sizes.get(dim) !== shape[axis] ? undefined : shape[axis]);
    }
  }
  return sizes;
}

/** Gives each declaration the type that `change` makes of it. */
function redeclare(model: Model, change: (value: Value, type: ValueType, graph: Graph) => ValueType | undefined): void {
  for (const graph of graphsOf(model.graph)) {
    graph.declarations = graph.declarations.map((declaration) => {
      const { value, type: old } = declaration;
      const type = old && !value.isDropped ? change(value, old, graph) : undefined;
      if (!type || typeText(type) === typeText(old)) return declaration;
      value.declared = type;
      model.isModified = true;
      return { ...declaration, type, isRetyped: true };
    });
  }
}

/** Writes the sizes that inference knows into the declarations of outputs and intermediate values. */
export function declareInferredSizes(model: Model, facts: Inference): void {
  redeclare(model, (value, type, graph) => {
    const inferred = value.isInput && graph.owner ? undefined : facts.shape(value);
    if (type.kind !== "tensor" || !inferred) return undefined;
    const stated = type.shape?.length === inferred.length ? type.shape : [];
    return { ...type, shape: inferred.map((dim, axis) => (typeof dim === "number" ? dim : stated[axis])) };
  });
}

function freezeWeights(model: Model): void {
  const { graph } = model;
  const weights = new Set(graph.inputs.filter((value) => value.isInput && value.initializer));
  if (weights.size === 0) return;
  for (const weight of weights) weight.isInput = false;
  graph.inputs = graph.inputs.filter((value) => !weights.has(value));
  graph.declarations = graph.declarations.filter(({ role, value }) => role !== "input" || !weights.has(value));
  model.isModified = true;
}

/** Applies the options to a model that was just decoded. Inference cannot forget, so it must not have seen the model. */
export function fixInputs(model: Model, options: InputOptions): void {
  if (options.freezeWeights) freezeWeights(model);
  const inputs = model.graph.inputs.filter((value) => value.isInput);
  const shaped = shapedInputs(inputs, options);
  const sizes = namedSizes(inputs, shaped, options);
  if (shaped.size + sizes.size === 0) return;
  redeclare(model, (value, type, graph) => {
    const shape = shaped.get(value);
    if (shape) return tensorType(asTensorType(type)?.element, shape);
    // Inference believes the declarations of inputs and of unknown operators. The others follow from those.
    const isBelieved = value.producer ? !value.producer.signature && !model.functionOf(value.producer) : !graph.owner;
    return isBelieved ? mapDims(type, (dim) => sizes.get(dim) ?? dim) : undefined;
  });
  declareInferredSizes(model, new Inference(model));
}

/** Throws if a node of the main graph cannot run on the inputs' shapes. */
export function requireFittingShapes(model: Model): void {
  const facts = new Inference(model);
  for (let node = model.graph.first; node; node = node.next) {
    const fault = facts.contradictions(node).find(({ severity }) => severity === "error");
    if (!fault) continue;
    throw new OnnxFnError(fault.code, "bad-input", `the model cannot run on these shapes: ${fault.message}`, {
      place: fault.place,
      help: "give --shape and --dim the sizes of inputs that the model takes",
    });
  }
}
