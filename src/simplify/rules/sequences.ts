import type { Node } from "../../graph/node.ts";
import type { Value } from "../../graph/value.ts";
import { fromFront } from "../../tensor/indices.ts";
import { type Match, type Rule, rule } from "../rule.ts";

// The readers of a sequence whose length is known read plain values instead.

const MOST_ITEMS = 256;

/** Each item is built only if it is read. */
type Items = (() => Value)[];

function partSizes(op: Match, split: Node, whole: number | undefined): readonly number[] | undefined {
  const given = split.inputs[1] ? op.known(split.inputs[1]) : [1];
  if (split.inputs[1] && op.facts.shape(split.inputs[1])?.length !== 0) return given;
  const size = given?.[0];
  if (whole === undefined || !size || size < 0 || whole / size > MOST_ITEMS) return undefined;
  return Array.from({ length: Math.ceil(whole / size) }, (_, i) => Math.min(size, whole - i * size));
}

function partsOf(op: Match, split: Node): Items | undefined {
  const data = split.input(0);
  const axis = split.int("axis");
  const drops = split.int("keepdims") === 0;
  const whole = op.facts.shape(data)?.at(axis);
  const sizes = partSizes(op, split, typeof whole === "number" ? whole : undefined);
  // With a `split`, the standard ignores `keepdims` and ONNX Runtime does not always.
  if (!sizes || (drops && split.inputs[1])) return undefined;
  let end = 0;
  return sizes.map((size) => {
    const start = end;
    end += size;
    return () =>
      drops
        ? op.call("Gather", [data, op.scalar(start, "int64")], { axis })
        : op.Slice(data, [start], [start + size], [axis]);
  });
}

/** The position that a node's input names among `count` items, up to `last`. */
function positionIn(op: Match, input: Value | undefined, count: number, last: number): number | undefined {
  const position = input ? op.known(input)?.[0] : last;
  const index = position === undefined ? -1 : fromFront(position, count);
  return index >= 0 && index <= last ? index : undefined;
}

function itemsOf(op: Match, sequence: Value): Items | undefined {
  if (op.region.length > MOST_ITEMS) return undefined;
  const node = op.producer(
    sequence,
    "SequenceConstruct",
    "SequenceEmpty",
    "SplitToSequence",
    "SequenceInsert",
    "SequenceErase",
  );
  if (!node) return undefined;
  if (node.is("SplitToSequence")) return partsOf(op, node);
  if (node.is("SequenceConstruct") || node.is("SequenceEmpty")) return node.inputs.map((_, i) => () => node.input(i));
  const items = itemsOf(op, node.input(0));
  if (!items) return undefined;
  const inserts = node.is("SequenceInsert");
  const index = positionIn(op, node.inputs[inserts ? 2 : 1], items.length, items.length - Number(!inserts));
  if (index === undefined) return undefined;
  return inserts ? items.toSpliced(index, 0, () => node.input(1)) : items.toSpliced(index, 1);
}

function itemAt(op: Match, node: Node): Value | undefined {
  const items = itemsOf(op, node.input(0));
  const index = items && positionIn(op, node.input(1), items.length, items.length - 1);
  return index === undefined ? undefined : items?.[index]();
}

function joinedItems(op: Match, node: Node): Value | undefined {
  const axis = node.int("axis");
  const parts = itemsOf(op, node.input(0))?.map((item) =>
    node.int("new_axis") ? op.Unsqueeze(item(), [axis]) : item(),
  );
  return parts?.length ? op.Concat(parts, axis) : undefined;
}

export const sequenceRules = (): Rule[] => [
  rule("read an item of a known sequence", ["SequenceAt"], itemAt),
  rule("join the items of a known sequence", ["ConcatFromSequence"], joinedItems),
  rule("count the items of a known sequence", ["SequenceLength"], (op, node) => {
    const items = itemsOf(op, node.input(0));
    return items && op.scalar(items.length, "int64");
  }),
];
