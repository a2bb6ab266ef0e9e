import type { Code } from "../diagnostics/code.ts";
import { OnnxFnError } from "../diagnostics/error.ts";
import { didYouMean } from "../diagnostics/suggest.ts";
import type { Model } from "../graph/model.ts";
import type { Value } from "../graph/value.ts";
import { type Datum, isOptional, isSequence, isTensor, sizeOf, type Tensor, zeros } from "../tensor/tensor.ts";
import { shapesClash, type TensorType, tensorType, typeText, type ValueType } from "../tensor/value-type.ts";
import { unsupported } from "./kernel.ts";

/** The type of a datum. That of a sequence's items is the first one's. */
export function typeOfDatum(datum: Datum): ValueType {
  if (isTensor(datum)) return tensorType(datum.type, datum.shape);
  const item = isSequence(datum) ? datum.items.at(0) : datum.present;
  return { kind: isSequence(datum) ? "sequence" : "optional", item: item && typeOfDatum(item) };
}

const MOST_LISTED = 12;

function inputsText(inputs: readonly Value[]): string {
  const listed = inputs.slice(0, MOST_LISTED).map(({ name, declared }) => `"${name}" (${typeText(declared)})`);
  return listed.join(", ") + (inputs.length > MOST_LISTED ? ` and ${inputs.length - MOST_LISTED} more` : "");
}

function badInput(code: Code, message: string, help?: string): never {
  throw new OnnxFnError(code, "bad-input", message, { help });
}

function checkTensor(name: string, { element, shape }: TensorType, tensor: Tensor, mismatch: string): void {
  if (element && element !== tensor.type) badInput("input-type", mismatch);
  if (shapesClash(shape, tensor.shape)) badInput("input-shape", mismatch);
  const Storage = zeros(tensor.type, [0]).data.constructor;
  if (!(tensor.data instanceof Storage) || tensor.data.length !== sizeOf(tensor.shape)) {
    badInput("input-data", `the data of input "${name}" must be a ${Storage.name} of length ${sizeOf(tensor.shape)}`);
  }
}

/** The datum as `expected` wants it: a plain value stands for an optional that holds it. */
function conform(name: string, expected: ValueType | undefined, datum: Datum): Datum {
  if (!expected) return datum;
  const mismatch = `input "${name}" is ${typeText(typeOfDatum(datum))}, but the model expects ${typeText(expected)}`;
  if (expected.kind === "optional") {
    const content = isOptional(datum) ? datum.present : datum;
    return { present: content && conform(name, expected.item, content) };
  }
  if (expected.kind === "sequence") {
    if (!isSequence(datum)) badInput("input-type", mismatch);
    // Runtimes hold the items of a sequence to their element type only.
    const item = expected.item?.kind === "tensor" ? tensorType(expected.item.element) : expected.item;
    return { items: datum.items.map((entry) => conform(name, item, entry)) };
  }
  if (expected.kind !== "tensor") unsupported(`inputs of type ${typeText(expected)}`);
  if (!isTensor(datum)) badInput("input-type", mismatch);
  checkTensor(name, expected, datum, mismatch);
  return datum;
}

/** Matches named data to a model's inputs and holds each to its declared type. An absent optional input is empty. */
export function bindInputs(model: Model, named: Readonly<Record<string, Datum>>): Map<Value, Datum> {
  const required = model.requiredInputs();
  const settable = new Map(model.graph.inputs.filter(({ isInput }) => isInput).map((input) => [input.name, input]));
  const feeds = new Map<Value, Datum>();
  for (const [name, datum] of Object.entries(named)) {
    const input = settable.get(name);
    if (!input) {
      const takes = required.length > 0 ? `it takes ${inputsText(required)}` : "it needs none";
      badInput("unknown-input", `the model has no input "${name}"; ${takes}`, didYouMean(name, settable.keys()));
    }
    feeds.set(input, conform(name, input.declared, datum));
  }
  for (const input of required) {
    if (!feeds.has(input) && input.declared?.kind === "optional") feeds.set(input, { present: undefined });
  }
  const missing = required.filter((input) => !feeds.has(input));
  if (missing.length > 0) {
    const help = "pass --inputs with an .npz file, a folder of input_N.pb files, or NAME=FILE.npy";
    badInput("input-not-given", `no value is given for ${inputsText(missing)}`, help);
  }
  return feeds;
}
