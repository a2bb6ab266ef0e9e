import { evaluateModel } from "../../src/evaluate/interpreter.ts";
import type { Model } from "../../src/graph/model.ts";
import { nodeText } from "../../src/graph/text.ts";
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

/** Compares what inference claims about values with what they turn out to be. */
export class Oracle {
  readonly facts: Inference;
  readonly wrong: string[] = [];
  private readonly mainSizes: Sizes = new Map();

  constructor(model?: Model) {
    this.facts = new Inference(model);
  }

  see(value: Value, datum: Datum): undefined {
    const { facts, wrong } = this;
    // In a body, a symbol may stand for another size in each run.
    const sizes = value.producer?.graph?.owner ? new Map() : this.mainSizes;
    const label = value.producer ? nodeText(value.producer) : value.name;
    const actual = isTensor(datum) ? `${datum.type}[${datum.shape}]` : "a container";
    const [type, constant, dims] = [facts.type(value), facts.constant(value), facts.dims(value)];
    if (!typeHolds(type, datum, sizes)) wrong.push(`${label}: ${typeText(type)} is ${actual}`);
    if (value.producer) wrong.push(...facts.contradictions(value.producer).map(({ message }) => message));
    if (!isTensor(datum)) return;
    if (constant && tensorKey(constant) !== tensorKey(datum)) wrong.push(`${label}: not ${tensorKey(constant)}`);
    if (dims && !dimsHold(dims, numbersOf(datum), sizes)) wrong.push(`${label}: [${dims}] is [${numbersOf(datum)}]`);
  }
}

/** Runs a model, and lists everything that inference claims and the run refutes. */
export function wrongClaims(model: Model, feeds: ReadonlyMap<Value, Datum>): string[] {
  const oracle = new Oracle(model);
  for (const [value, datum] of feeds) oracle.see(value, datum);
  evaluateModel(model, feeds, { onValue: (value, datum) => oracle.see(value, datum) });
  return oracle.wrong;
}
