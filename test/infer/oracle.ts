import { evaluateModel } from "../../src/evaluate/interpreter.ts";
import type { Model } from "../../src/graph/model.ts";
import type { Value } from "../../src/graph/value.ts";
import { Inference } from "../../src/infer/inference.ts";
import { type Datum, isOptional, isSequence, isTensor, numbersOf, tensorKey } from "../../src/tensor/tensor.ts";
import { type Dim, typeText, type ValueType } from "../../src/tensor/value-type.ts";

/** The sizes that symbols have been seen to stand for. */
type Sizes = Map<string, number>;

function dimsHold(dims: readonly Dim[] | undefined, actual: readonly number[], sizes: Sizes): boolean {
  if (!dims) return true;
  if (dims.length !== actual.length) return false;
  return dims.every((dim, i) => {
    if (typeof dim !== "string") return dim === undefined || dim === actual[i];
    if (!sizes.has(dim)) sizes.set(dim, actual[i]);
    return sizes.get(dim) === actual[i];
  });
}

function typeHolds(type: ValueType | undefined, datum: Datum | undefined, sizes: Sizes): boolean {
  if (!type || !datum) return true;
  if (type.kind === "sequence")
    return isSequence(datum) && datum.items.every((item) => typeHolds(type.item, item, sizes));
  if (type.kind === "optional") return isOptional(datum) && typeHolds(type.item, datum.present, sizes);
  if (type.kind !== "tensor" || !isTensor(datum)) return false;
  return (type.element ?? datum.type) === datum.type && dimsHold(type.shape, datum.shape, sizes);
}

/** Runs a model, and lists everything that inference claims and the run refutes. */
export function wrongClaims(model: Model, feeds: ReadonlyMap<Value, Datum>): string[] {
  const facts = new Inference(model);
  const mainSizes: Sizes = new Map();
  const wrong: string[] = [];
  const judge = (value: Value, datum: Datum): undefined => {
    // In a body, a symbol may stand for another size in each run.
    const sizes = value.producer?.graph?.owner ? new Map() : mainSizes;
    const label = `${value.producer?.opType} ${value.name}`;
    const actual = isTensor(datum) ? `${datum.type}[${datum.shape}]` : "a container";
    if (!typeHolds(facts.type(value), datum, sizes))
      wrong.push(`${label}: ${typeText(facts.type(value))} is ${actual}`);
    if (!isTensor(datum)) return;
    const [constant, dims] = [facts.constant(value), facts.dims(value)];
    if (constant && tensorKey(constant) !== tensorKey(datum)) wrong.push(`${label}: not ${tensorKey(constant)}`);
    if (dims && !dimsHold(dims, numbersOf(datum), sizes)) wrong.push(`${label}: [${dims}] is [${numbersOf(datum)}]`);
  };
  for (const [value, datum] of feeds) judge(value, datum);
  evaluateModel(model, feeds, { onValue: judge });
  model.forEachNode((node) => wrong.push(...facts.contradictions(node).map(({ message }) => message)));
  return wrong;
}
