import { integersBetween } from "../../tensor/indices.ts";
import { type Datum, isOptional, isSequence, isTensor, numbersOf, scalarOf, type Tensor } from "../../tensor/tensor.ts";
import { type Call, invalid, type KernelTable, pastLimit } from "../kernel.ts";
import { resolveAxis, resolveIndex } from "../loops/axes.ts";
import { soleNumber } from "../loops/elements.ts";
import { chunkSizes, concatenated, layerAt, splitInto, stacked } from "./slicing.ts";

const MAX_PARTS = 1_000_000;

export const asTensor = (datum: Datum | undefined, what: string): Tensor =>
  datum && isTensor(datum) ? datum : invalid(`${what} must be a tensor`);

function itemsOf({ node, inputs: [input] }: Call): readonly Datum[] {
  return input && isSequence(input) ? input.items : invalid(`input 1 of ${node.opType} must be a sequence`);
}

function positionOf({ optional }: Call, index: number, fallback: number): number {
  const position = optional(index);
  return position ? soleNumber(position, "position") : fallback;
}

/** A plain tensor or sequence counts as present. */
const contentOf = (input: Datum | undefined): Datum | undefined => (input && isOptional(input) ? input.present : input);

export const containerKernels: KernelTable = {
  Optional: ({ inputs }) => ({ present: inputs[0] }),
  OptionalHasElement: ({ inputs }) => scalarOf("bool", Number(contentOf(inputs[0]) !== undefined)),
  OptionalGetElement: ({ inputs }) => contentOf(inputs[0]) ?? invalid("the optional is empty"),

  SequenceEmpty: () => ({ items: [] }),
  SequenceConstruct: ({ inputs, tensor }) => ({ items: inputs.map((_, i) => tensor(i)) }),
  SequenceLength: (call) => scalarOf("int64", itemsOf(call).length),

  SequenceAt(call) {
    const items = itemsOf(call);
    return items[resolveIndex(soleNumber(call.tensor(1), "position"), items.length, "position")];
  },

  SequenceInsert(call) {
    const items = itemsOf(call);
    const position = positionOf(call, 2, items.length);
    const at = position === items.length ? position : resolveIndex(position, items.length, "position");
    return { items: items.toSpliced(at, 0, call.tensor(1)) };
  },

  SequenceErase(call) {
    const items = itemsOf(call);
    return { items: items.toSpliced(resolveIndex(positionOf(call, 1, -1), items.length, "position"), 1) };
  },

  ConcatFromSequence(call) {
    const parts = itemsOf(call).map((item) => asTensor(item, "an item of the sequence"));
    if (parts.length === 0) invalid("an empty sequence cannot be joined");
    return (call.node.int("new_axis") ? stacked : concatenated)(parts, call.node.int("axis"));
  },

  SplitToSequence({ node, tensor, optional }) {
    const [x, split] = [tensor(0), optional(1)];
    const axis = resolveAxis(node.int("axis"), x.shape.length);
    const extent = x.shape[axis];
    if (split && split.shape.length > 0) return { items: splitInto(x, axis, numbersOf(split)) };
    const size = split ? soleNumber(split, "split") : 1;
    if (size < 1) invalid(`parts of size ${size} are not possible`);
    const count = Math.ceil(extent / size);
    if (count > MAX_PARTS) pastLimit(`a sequence of ${count} tensors`, `${MAX_PARTS}`);
    if (!split && !node.int("keepdims")) return { items: integersBetween(0, count).map((i) => layerAt(x, axis, i)) };
    return { items: splitInto(x, axis, chunkSizes(extent, size, count)) };
  },

  SequenceMap(call) {
    const body = call.node.require("graph", "body");
    const { length } = itemsOf(call);
    const inputs = call.inputs.map((input, i) => input ?? call.tensor(i));
    if (inputs.some((input) => isSequence(input) && input.items.length !== length)) {
      invalid("the sequences of SequenceMap differ in length");
    }
    const results = integersBetween(0, length).map((i) =>
      call.runGraph(
        body,
        inputs.map((input) => (isSequence(input) ? input.items[i] : input)),
      ),
    );
    return body.outputs.map((_, output) => ({ items: results.map((result) => result[output]) }));
  },
};
