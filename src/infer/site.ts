import type { Severity } from "../diagnostics/finding.ts";
import type { Graph } from "../graph/graph.ts";
import type { Node } from "../graph/node.ts";
import { traitsOf } from "../operators/traits.ts";
import { type OpId, opIdOf } from "../schema/signature.ts";
import { moreSpecific } from "../tensor/dimension.ts";
import type { ElementType } from "../tensor/element-type.ts";
import { fromFront, hasRepeats } from "../tensor/indices.ts";
import { numbersOf } from "../tensor/tensor.ts";
import { type Dim, type Dims, isStatic, shapesClash, type ValueType } from "../tensor/value-type.ts";
import { constantOf, entriesOf } from "./constant.ts";
import { Contradiction, reject, shapeText } from "./contradiction.ts";
import { type Fact, unknownDims } from "./fact.ts";

/** Infers the outputs of a subgraph from facts about its inputs. */
export type RunGraph = (graph: Graph, inputs: readonly Fact[]) => Fact[];

/** Gives the shape of the first output, and passes those of the others to `Site.setOutputShape`. */
export type ShapeRule = (site: Site) => Dims | undefined;

export type ShapeRules = Readonly<Record<string, ShapeRule>>;

/** For operators whose outputs are not plain tensors, or come from subgraphs. */
export type FactRules = Readonly<Record<string, (site: Site, run: RunGraph) => readonly Fact[]>>;

/** The same rule for several operators, named with spaces between them. */
export const each = <Rule>(names: string, rule: Rule): Record<OpId, Rule> =>
  Object.fromEntries(names.split(" ").map((name) => [name, rule]));

/** The rules under the ids that their names have in a domain. */
export const inDomain = <Rule>(domain: string, rules: Record<string, Rule>): Record<OpId, Rule> =>
  Object.fromEntries(Object.entries(rules).map(([name, rule]) => [opIdOf(domain, name), rule]));

/** A standard node with what is known about its inputs: all that a rule sees. */
export class Site {
  readonly node: Node;
  /** Undefined where the input is omitted. */
  readonly inputs: readonly (Fact | undefined)[];
  outputShapes: (Dims | undefined)[] | undefined = undefined;
  /** What the rule found wrong: a `Contradiction`, or an attribute that cannot be read. */
  fault: unknown = undefined;
  /** The rule asked for more of a constant than its `entries`. */
  hasReadNumbers = false;

  constructor(node: Node, inputs: readonly (Fact | undefined)[]) {
    this.node = node;
    this.inputs = inputs;
  }

  /** The version of the operator. */
  get since(): number {
    return this.node.signature?.since ?? 0;
  }

  has(index: number): boolean {
    return this.inputs[index] !== undefined;
  }

  type(index: number): ValueType | undefined {
    return this.inputs[index]?.type;
  }

  element(index: number): ElementType | undefined {
    return this.inputs[index]?.tensor?.element;
  }

  shape(index: number): Dims | undefined {
    return this.inputs[index]?.tensor?.shape;
  }

  /** Negative axes count from the end. */
  dim(index: number, axis: number): Dim {
    return this.shape(index)?.at(axis);
  }

  inputName(index: number): string {
    return this.node.signature?.inputs[index]?.name ?? `${index + 1}`;
  }

  /** Whether the file holds the input's contents. The official checker looks at no other constants. */
  isStored(index: number): boolean {
    const value = this.node.inputs[index];
    return value?.initializer !== undefined || value?.producer?.is("Constant") === true;
  }

  /** The shape of an input whose rank must lie in a range. */
  ranked(index: number, least: number, most = Number.POSITIVE_INFINITY): Dims | undefined {
    const shape = this.shape(index);
    if (!shape || (shape.length >= least && shape.length <= most)) return shape;
    const range = least === most ? least : Number.isFinite(most) ? `${least} to ${most}` : `${least} or more`;
    const name = this.inputName(index);
    return reject("wrong-rank", `needs rank ${range} for its input ${name}, which has the shape ${shapeText(shape)}`);
  }

  /** The shape of an input that must have exactly this rank. */
  exactly(index: number, rank: number): Dims {
    return this.ranked(index, rank, rank) ?? unknownDims(rank) ?? [];
  }

  /** The shape of an input that must have these sizes, completed by them. An undefined size may be any. */
  fitting(index: number, sizes: Dims): Dims {
    const shape = this.exactly(index, sizes.length);
    if (shapesClash(shape, sizes)) {
      const name = this.inputName(index);
      reject("shape-mismatch", `needs the shape ${shapeText(sizes)} for its input ${name}, not ${shapeText(shape)}`);
    }
    return shape.map((dim, axis) => moreSpecific(dim, sizes[axis]));
  }

  /** Holds the operator's `scalarInputs` to rank 0 where the official checker `sees` them, and else to one element. */
  requireScalars(sees = (index: number): boolean => this.isStored(index)): void {
    for (const index of traitsOf(this.node).scalarInputs ?? []) {
      const hasOtherCount = this.shape(index)?.some((size) => typeof size === "number" && size !== 1);
      if (sees(index) || hasOtherCount) this.check(() => this.exactly(index, 0));
    }
  }

  /** The value of a string attribute that must be one of these words. */
  word(name: string, allowed: readonly string[]): string {
    const word = this.node.string(name, allowed[0]);
    if (!allowed.includes(word)) reject("invalid-argument", `has no ${name} "${word}", only ${allowed.join(", ")}`);
    return word;
  }

  /** An empty list counts as none. */
  requireLength(name: string, count: number): void {
    const length = this.node.ints(name)?.length;
    if (length && length !== count) reject("invalid-argument", `needs ${count} values in ${name}, not ${length}`);
  }

  /** Runs conditions that the result's shape does not depend on. A failure is kept as the fault, and the rule goes on. */
  check(conditions: () => void, severity: Severity = "error"): void {
    try {
      conditions();
    } catch (error) {
      if (!(error instanceof Contradiction)) throw error;
      error.severity = severity;
      this.fault ??= error;
    }
  }

  /** The same for conditions that the official checker lacks. */
  warnIfFails(conditions: () => void): void {
    this.check(conditions, "warning");
  }

  entries(index: number): Dims | undefined {
    return entriesOf(this.inputs[index]);
  }

  /** The only entry of an integer input. */
  scalar(index: number): Dim {
    const entries = this.entries(index);
    return entries?.length === 1 ? entries[0] : undefined;
  }

  /** The elements of a constant input of any numeric type. */
  numbers(index: number): readonly number[] | undefined {
    this.hasReadNumbers = true;
    const constant = constantOf(this.inputs[index]);
    return constant && numbersOf(constant);
  }

  /** Whether a list is given, in the attribute that old versions have or in the input that replaced it. */
  hasList(name: string, index: number): boolean {
    return this.has(index) || this.node.attribute(name) !== undefined;
  }

  list(name: string, index: number): Dims | undefined {
    return this.has(index) ? this.entries(index) : this.node.ints(name);
  }

  staticList(name: string, index: number): readonly number[] | undefined {
    const list = this.list(name, index);
    return isStatic(list) ? list : undefined;
  }

  setOutputShape(output: number, shape: Dims | undefined): void {
    this.outputShapes ??= [];
    this.outputShapes[output] = shape;
  }
}

/** An axis counted from the front. */
export function axisIn(rank: number, axis: number): number {
  if (axis < -rank || axis >= rank) reject("invalid-axis", `has no axis ${axis} at rank ${rank}`);
  return fromFront(axis, rank);
}

export function distinctAxesIn(rank: number, axes: readonly number[]): number[] {
  const normal = axes.map((axis) => axisIn(rank, axis));
  if (hasRepeats(normal)) reject("invalid-axis", `names an axis twice in [${axes}]`);
  return normal;
}
