import { add } from "../../tensor/dimension.ts";
import { elementTypeOfCode } from "../../tensor/element-type.ts";
import { scalarOf } from "../../tensor/tensor.ts";
import {
  asTensorType,
  type Dim,
  type Dims,
  differ,
  tensorType,
  typeText,
  type ValueType,
} from "../../tensor/value-type.ts";
import { reject, shapeText } from "../contradiction.ts";
import { constantFact, Fact, factOf, MAX_TRACKED_LENGTH, UNKNOWN, unknownDims } from "../fact.ts";
import { axisIn, type FactRules, type Site } from "../site.ts";
import { commonType, typesClash, withoutShapes } from "../types.ts";

type Items = readonly (ValueType | undefined)[];

/** What every item of a sequence has in common. */
export const itemType = (type: ValueType | undefined): ValueType | undefined =>
  type?.kind === "sequence" ? type.item : undefined;

const sequenceOf = (item: ValueType | undefined): Fact => factOf({ kind: "sequence", item });

/** The items of a sequence have one element type, so one that is known tells the others. */
function sharedType(items: Items): ValueType {
  const typed = items.find((item) => asTensorType(item)?.element);
  const clashing = items.find((item) => typesClash(item, typed));
  if (clashing) {
    const [first, second] = [typed, clashing].map((item) => typeText(withoutShapes(item)));
    reject("type-mismatch", `cannot hold both ${first} and ${second} in a sequence`);
  }
  const common = items.reduce((a, b) => commonType(a, b), items[0]);
  return tensorType(asTensorType(typed)?.element, asTensorType(common)?.shape);
}

function listOf(items: Items, item: ValueType | undefined = sharedType(items)): Fact {
  const fact = sequenceOf(item);
  if (items.length <= MAX_TRACKED_LENGTH) fact.items = items;
  return fact;
}

function insert(site: Site): Fact {
  const items = site.inputs[0]?.items;
  const position = site.has(2) ? site.scalar(2) : items?.length;
  const shared = sharedType([itemType(site.type(0)), site.type(1)]);
  if (!items || typeof position !== "number") return sequenceOf(shared);
  return listOf(items.toSpliced(position, 0, site.type(1)), items.length > 0 ? shared : undefined);
}

function erase(site: Site): Fact {
  const items = site.inputs[0]?.items;
  const position = site.has(1) ? site.scalar(1) : -1;
  const item = itemType(site.type(0));
  return items && typeof position === "number" ? listOf(items.toSpliced(position, 1), item) : sequenceOf(item);
}

function itemAt(site: Site): Fact {
  const position = site.scalar(1);
  const known = typeof position === "number" ? site.inputs[0]?.items?.at(position) : undefined;
  return factOf(known ?? itemType(site.type(0)));
}

function chunkSizes(site: Site, whole: Dim): Dims | undefined {
  if (site.shape(1)?.length === 1) return site.entries(1);
  const size = site.has(1) ? site.scalar(1) : 1;
  if (typeof size !== "number" || typeof whole !== "number" || size < 1) return undefined;
  return unknownDims(Math.ceil(whole / size))?.map((_, index) => Math.min(size, whole - index * size));
}

function splitToSequence(site: Site): Fact {
  const shape = site.shape(0);
  const element = site.element(0);
  const drops = site.node.int("keepdims") === 0;
  // With a `split`, the standard ignores `keepdims` and ONNX Runtime does not always.
  if (!shape || (drops && site.has(1))) return sequenceOf(tensorType(element));
  const axis = axisIn(shape.length, site.node.int("axis"));
  const chunk = (size: Dim): ValueType =>
    tensorType(element, drops ? shape.toSpliced(axis, 1) : shape.with(axis, size));
  const sizes = chunkSizes(site, shape[axis]);
  if (sizes?.length && differ(sizes.reduce(add, 0), shape[axis]))
    reject("shape-mismatch", `cannot cut a size of ${shape[axis]} into ${shapeText(sizes)}`);
  return sizes?.length ? listOf(sizes.map(chunk)) : sequenceOf(chunk(site.has(1) ? undefined : 1));
}

function concatFromSequence(site: Site): Fact {
  const { element, shape } = asTensorType(itemType(site.type(0))) ?? tensorType(undefined);
  if (!shape) return factOf(tensorType(element));
  const items = site.inputs[0]?.items;
  const stacks = site.node.int("new_axis") !== 0;
  const axis = axisIn(shape.length + Number(stacks), site.node.int("axis"));
  if (stacks) return factOf(tensorType(element, shape.toSpliced(axis, 0, items?.length)));
  const size = items?.map((item) => asTensorType(item)?.shape?.[axis]).reduce(add, 0);
  return factOf(tensorType(element, shape.with(axis, size)));
}

function length(site: Site): Fact {
  const items = site.inputs[0]?.items;
  return items ? constantFact(scalarOf("int64", items.length)) : new Fact(tensorType("int64", []));
}

function optionalElement(site: Site): Fact {
  const type = site.type(0);
  return type?.kind === "optional" ? factOf(type.item) : (site.inputs[0] ?? UNKNOWN);
}

export const containerRules = (): FactRules => ({
  ConcatFromSequence: (site) => [concatFromSequence(site)],
  Optional: (site) => [
    factOf({ kind: "optional", item: site.has(0) ? site.type(0) : withoutShapes(site.node.get("type_proto", "type")) }),
  ],
  OptionalGetElement: (site) => [optionalElement(site)],
  OptionalHasElement: () => [factOf(tensorType("bool", []))],
  SequenceAt: (site) => [itemAt(site)],
  SequenceConstruct: ({ inputs }) => [listOf(inputs.map((input) => input?.type))],
  SequenceEmpty: ({ node }) => [listOf([], tensorType(elementTypeOfCode(node.int("dtype", 1))))],
  SequenceErase: (site) => [erase(site)],
  SequenceInsert: (site) => [insert(site)],
  SequenceLength: (site) => [length(site)],
  SplitToSequence: (site) => [splitToSequence(site)],
});
