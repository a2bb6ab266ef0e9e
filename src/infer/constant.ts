import { evaluateNode } from "../evaluate/interpreter.ts";
import { type ElementType, isInteger } from "../tensor/element-type.ts";
import { isTensor, numbersOf, type Tensor } from "../tensor/tensor.ts";
import type { Dims } from "../tensor/value-type.ts";
import { rethrowUnlessFault } from "./contradiction.ts";
import { type Fact, identicalDims, isSmall, MAX_TRACKED_LENGTH, type PendingConstant } from "./fact.ts";

/** Room for the intermediate results of a kernel whose inputs are small. */
const MAX_WORKING_ELEMENTS = 1 << 18;

const tensorIn = (fact: Fact | undefined): Tensor | undefined =>
  fact?.contents && "data" in fact.contents ? fact.contents : undefined;

const isPending = (fact: Fact | undefined): fact is Fact => fact?.contents !== undefined && !tensorIn(fact);

/** Runs a node whose constant inputs have been resolved. */
function evaluate({ node, inputs, output }: PendingConstant): Tensor | undefined {
  if (inputs.some((input) => input && !input.contents)) return undefined;
  const result = evaluateNode(node, inputs.map(tensorIn), { maxElements: MAX_WORKING_ELEMENTS })[output];
  return result && isTensor(result) ? result : undefined;
}

function resolve(fact: Fact): void {
  const { contents, tensor: type } = fact;
  fact.contents = undefined;
  try {
    const tensor = contents && "read" in contents ? contents.read() : evaluate(contents as PendingConstant);
    // A node whose inputs break its signature may yield another type than the signature promised.
    const fits = tensor?.type === type?.element && (!type?.shape || identicalDims(tensor?.shape, type.shape));
    if (fits) fact.contents = tensor;
  } catch (error) {
    rethrowUnlessFault(error);
  }
}

/** Reads or computes a constant, and first the constants that it is made from. */
export function constantOf(fact: Fact | undefined): Tensor | undefined {
  if (!isPending(fact)) return tensorIn(fact);
  const stack = [fact];
  for (let top = stack.at(-1); top; top = stack.at(-1)) {
    const height = stack.length;
    if (top.contents && "inputs" in top.contents) {
      for (const input of top.contents.inputs) if (isPending(input)) stack.push(input);
    }
    if (stack.length > height) continue;
    stack.pop();
    if (isPending(top)) resolve(top);
  }
  return tensorIn(fact);
}

const isWhole = (element: ElementType | undefined): boolean =>
  element !== undefined && (element === "bool" || isInteger(element));

/** The elements of a short integer or boolean scalar or vector. Those past 2^53 are rounded. */
export function entriesOf(fact: Fact | undefined): Dims | undefined {
  if (!fact?.tensor || fact.entries) return fact?.entries;
  const { element, shape } = fact.tensor;
  if (!isWhole(element) || !isSmall(shape, MAX_TRACKED_LENGTH) || shape.length > 1) return undefined;
  const constant = constantOf(fact);
  if (!constant) return new Array(shape[0] ?? 1).fill(undefined);
  fact.entries = numbersOf(constant);
  return fact.entries;
}
