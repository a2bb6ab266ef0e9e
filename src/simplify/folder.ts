import { unlessRefused } from "../diagnostics/error.ts";
import { evaluateNode, hasKernel } from "../evaluate/interpreter.ts";
import { constantIn } from "../graph/attribute.ts";
import type { Facts } from "../graph/facts.ts";
import { hasReferences } from "../graph/function-call.ts";
import type { Node } from "../graph/node.ts";
import type { Value } from "../graph/value.ts";
import { ruleSetOf } from "../infer/rule-set.ts";
import { readsQuantizedWeights } from "../lowerings/weights.ts";
import { traitsOf } from "../operators/traits.ts";
import { DerivedTensor } from "../tensor/derived-tensor.ts";
import { bitsOf, type ElementType } from "../tensor/element-type.ts";
import { type StoredTensor, storeTensor } from "../tensor/stored-tensor.ts";
import { isTensor, sizeOf, type Tensor } from "../tensor/tensor.ts";
import { isStatic } from "../tensor/value-type.ts";
import { isRandom } from "../verify/probe/operators.ts";
import { TransposedMatrix } from "./transposed-matrix.ts";

/** A larger result is computed when it is written, and not kept in memory. */
const LARGEST_KEPT = 4096;
/** How many more elements a result may have than its inputs. */
const MOST_ADDED_ELEMENTS = 2 ** 22;
/** The work of all folds together, in elements that are read or written: this much, and some for each weight. */
const BASE_WORK = 2 ** 25;
const WORK_PER_WEIGHT = 16;
/** A matrix product does about this many multiplications in the time that another kernel takes for one element. */
const PRODUCTS_PER_ELEMENT = 16;
const TAPS_PER_ELEMENT = 16;
/** A power of 64-bit integers takes a multiplication of big integers for each bit of its exponent. */
const WORK_PER_INTEGER_POWER = 32;
/** The most characters that all results of strings may hold together. */
const MOST_CHARACTERS = 2 ** 20;
/** Computing a derived tensor recurses into those that it is made from. */
const DEEPEST_DERIVATION = 64;

/** A value that is the same in every run. */
interface Known {
  readonly tensor: StoredTensor;
  /** The work that each read of it takes. */
  readonly work: number;
  readonly depth: number;
}

const sum = (numbers: readonly number[]): number => numbers.reduce((a, b) => a + b, 0);

const atHand = (tensor: StoredTensor): Known => ({ tensor, work: sizeOf(tensor.shape), depth: 0 });

/** The dense tensor of an initializer that no caller can override, or of a Constant node. It is not read. */
export function storedOf({ initializer, isInput, producer }: Value): StoredTensor | undefined {
  const isConstant = producer?.is("Constant") && producer.attributes.length === 1;
  const tensor = isConstant ? constantIn(producer?.attributes[0]) : isInput ? undefined : initializer;
  if (!tensor || "data" in tensor) return tensor && storeTensor(tensor);
  return tensor.isSparse || !tensor.type ? undefined : tensor;
}

/** Runtimes find their integer kernels by these nodes, and folding them would store the weights as floats. */
export const isQuantization = (node: Node): boolean => traitsOf(node).quantizing === true;

const isFoldable = (node: Node): boolean =>
  node.signature?.domain === "" &&
  hasKernel(node) &&
  !node.hasSubgraphs &&
  !hasReferences(node) &&
  !isRandom(node) &&
  !isQuantization(node);

/** Whether the node's work is in proportion to its tensors, and its kernel takes whatever inference takes. */
const isCheap = (node: Node): boolean =>
  node.signature !== undefined && ruleSetOf(node.signature).folds && !node.is("MatMul");

/** An estimate from above, for the sizes of the inputs and the size of all outputs together. */
function workOf(node: Node, inputs: readonly number[], output: number, type: ElementType | undefined): number {
  const traffic = sum(inputs) + output;
  const { elementWise, floatParameters } = traitsOf(node);
  if (node.is("Pow") && type === "int64") return output * WORK_PER_INTEGER_POWER;
  if (elementWise) return output * Math.max(1, inputs.length - 1);
  if (isCheap(node)) return output;
  if (floatParameters) return traffic * TAPS_PER_ELEMENT;
  const factors = node.is("Einsum") ? inputs : node.is("MatMul") || node.is("Gemm") ? inputs.slice(0, 2) : undefined;
  // Each axis of a product belongs to two of its tensors.
  if (factors) return traffic + Math.sqrt(sizeOf(factors) * output) / PRODUCTS_PER_ELEMENT;
  return traffic + output * inputs.reduce((a, b) => Math.max(a, b), 1);
}

/** Computes the values that depend on constants alone, within limits on memory and time. */
export class Folder {
  /** The nodes that were left because of those limits. */
  readonly tooCostly = new Set<Node>();
  private readonly facts: Facts;
  /** Undefined for a value that was tried in vain. */
  private readonly results = new Map<Value, Known | undefined>();
  private readonly counted = new WeakSet<StoredTensor>();
  private workLeft = BASE_WORK;
  private charactersLeft = MOST_CHARACTERS;

  constructor(facts: Facts) {
    this.facts = facts;
  }

  /** The value as a tensor to store, if it depends on constants alone. A large one is computed only when it is read. */
  valueOf(value: Value): StoredTensor | undefined {
    const pending = [value];
    for (let top = pending.at(-1); top; top = pending.at(-1)) {
      const node = this.isSettled(top) ? undefined : top.producer;
      const unknown = node && isFoldable(node) ? node.inputs.filter((input) => input && !this.known(input)) : [];
      // One input that is no constant ends the search.
      if (unknown.length > 0 && !unknown.some((input) => this.isSettled(input as Value))) {
        for (const input of unknown) pending.push(input as Value);
        continue;
      }
      if (node) this.settle(node);
      pending.pop();
    }
    return this.known(value)?.tensor;
  }

  /** The same for all outputs of a node, without a search: its inputs must be stored, or have been asked for. */
  resultsOf(node: Node): (StoredTensor | undefined)[] | undefined {
    if (!this.readsKnownOnly(node) && !this.isKnownFromShapes(node)) return undefined;
    const { outputs } = node;
    if (outputs.some((output) => output && !this.results.get(output))) this.settle(node);
    const results = outputs.map((output) => output && this.results.get(output)?.tensor);
    return outputs.every((output, i) => !output || results[i]) ? results : undefined;
  }

  private readsKnownOnly(node: Node): boolean {
    for (let i = 0; i < node.inputCount; i++) {
      const input = node.inputAt(i);
      if (input && !this.known(input)) return false;
    }
    return true;
  }

  private isSettled(value: Value): boolean {
    return !value.producer || this.results.has(value) || value.producer.is("Constant");
  }

  private known(value: Value): Known | undefined {
    const result = this.results.get(value);
    const stored = result ? undefined : storedOf(value);
    if (!stored || stored.defect()) return result;
    if (!this.counted.has(stored)) this.workLeft += WORK_PER_WEIGHT * sizeOf(stored.shape);
    this.counted.add(stored);
    return atHand(stored);
  }

  /** Inference also follows DequantizeLinear, so only its integers and booleans are taken. */
  private isKnownFromShapes(node: Node): boolean {
    const output = node.outputAt(0);
    const element = output && !node.outputAt(1) && this.facts.element(output);
    if (element !== "int64" && element !== "int32" && element !== "bool") return false;
    const isWeight = node.is("Cast") && readsQuantizedWeights(node, this.facts);
    return !isWeight && isFoldable(node) && this.facts.constant(output as Value) !== undefined;
  }

  private settle(node: Node): void {
    const results = this.isKnownFromShapes(node)
      ? [atHand(storeTensor(this.facts.constant(node.outputs[0] as Value) as Tensor))]
      : unlessRefused(() => this.compute(node));
    for (let i = 0; i < node.outputCount; i++) {
      const output = node.outputAt(i);
      if (output) this.results.set(output, results?.[i]);
    }
  }

  private compute(node: Node): (Known | undefined)[] | undefined {
    const inputs = node.inputs.map((input) => input && this.known(input));
    if (!isFoldable(node) || this.tooCostly.has(node) || node.inputs.some((input, i) => input && !inputs[i]))
      return undefined;
    if (node.is("Cast") && readsQuantizedWeights(node, this.facts)) return undefined;
    const given = inputs.filter((input) => input !== undefined);
    const sizes = given.map(({ tensor }) => sizeOf(tensor.shape));
    const types = node.outputs.map((output) => output && this.facts.type(output));
    if (types.some((type) => type && type.kind !== "tensor")) return undefined;
    const shapes = node.outputs.map((output) => (output ? this.facts.shape(output) : [0]));
    const isSized = shapes.every(isStatic);
    const size = isSized ? sum(shapes.map(sizeOf)) : sum(sizes) + LARGEST_KEPT;
    const elements = node.outputs.map((output) => output && this.facts.element(output));
    const work = sum(given.map((input) => input.work)) + workOf(node, sizes, size, elements[0]);
    const depth = 1 + given.reduce((deepest, input) => Math.max(deepest, input.depth), 0);
    const isLate = isSized && size > LARGEST_KEPT && isCheap(node) && elements.every(isPlainNumber);
    const total = isLate ? work * node.outputs.length : work;
    const maxElements = sum(sizes) + MOST_ADDED_ELEMENTS;
    if (size > maxElements || total > this.workLeft || depth > DEEPEST_DERIVATION) {
      this.tooCostly.add(node);
      return undefined;
    }
    this.workLeft -= total;
    const evaluate = (): ReturnType<typeof evaluateNode> =>
      evaluateNode(
        node,
        inputs.map((input) => input?.tensor.read()),
        { maxElements },
      );
    const matrix = isLate && TransposedMatrix.of(node, given[0]?.tensor, () => evaluate()[0] as Tensor);
    if (matrix) return [{ tensor: matrix, work, depth }];
    if (isLate) {
      return elements.map(
        (element, i) =>
          element && { tensor: new DerivedTensor(element, shapes[i], () => evaluate()[i] as Tensor), work, depth },
      );
    }
    return evaluate().map((result, i) => {
      if (!result || !isTensor(result) || (elements[i] && elements[i] !== result.type)) return undefined;
      if (!isSized) this.workLeft -= result.data.length;
      if (result.type === "string" && !this.admitsText(result.data as readonly string[])) {
        this.tooCostly.add(node);
        return undefined;
      }
      // As a derived tensor, a large result can go into a data file.
      const isLarge = result.data.length > LARGEST_KEPT && isPlainNumber(result.type);
      return atHand(isLarge ? new DerivedTensor(result.type, result.shape, () => result) : storeTensor(result));
    });
  }

  /** The other limits count elements, and a string may have any length. */
  private admitsText(strings: readonly string[]): boolean {
    const characters = sum(strings.map(({ length }) => length));
    if (characters > this.charactersLeft) return false;
    this.charactersLeft -= characters;
    return true;
  }
}

const isPlainNumber = (type: Tensor["type"] | undefined): boolean =>
  type !== undefined && bitsOf(type) > 0 && !type.startsWith("complex");
