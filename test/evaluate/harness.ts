import { expect } from "vitest";
import { bindInputs, typeOfDatum } from "../../src/evaluate/feeds.ts";
import { type EvaluateOptions, evaluateModel } from "../../src/evaluate/interpreter.ts";
import { type Datum, numbersOf, type Shape, sizeOf, type Tensor, tensorOf } from "../../src/tensor/tensor.ts";
import { typeText } from "../../src/tensor/value-type.ts";
import { decodeText } from "../support/models.ts";

export type Inputs = Record<string, Datum>;

export const floats = (...values: number[]): Tensor => tensorOf("float32", [values.length], values);

export const longs = (...values: (number | bigint)[]): Tensor => tensorOf("int64", [values.length], values);

const tabulated = (shape: Shape, at: (index: number) => number): Tensor =>
  tensorOf(
    "float32",
    shape,
    Array.from({ length: sizeOf(shape) }, (_, i) => at(i)),
  );

/** 0, 1, 2 and so on. */
export const counting = (...shape: number[]): Tensor => tabulated(shape, (i) => i);

/** Distinct values of both signs, in no order. */
export const scattered = (...shape: number[]): Tensor =>
  tabulated(shape, (i) => 3 * Math.sin(1 + i * i + shape.length));

/** A model of these nodes. Its outputs are the values named y, y1, y2 and so on. */
export function modelText(opset: number, nodes: string, inputs: Inputs, functions = ""): string {
  const parameters = Object.entries(inputs).map(([name, datum]) => `${typeText(typeOfDatum(datum))} ${name}`);
  const outputs = [...new Set(nodes.match(/\by\d?\b/g))].sort();
  return `<ir_version: 10, opset_import: ["" : ${opset}, "local" : 1]>
    main (${parameters}) => (${outputs}) { ${nodes} } ${functions}`;
}

export function evaluate(
  opset: number,
  nodes: string,
  inputs: Inputs = {},
  { functions, ...options }: EvaluateOptions & { functions?: string } = {},
): Tensor[] {
  const model = decodeText(modelText(opset, nodes, inputs, functions));
  return evaluateModel(model, bindInputs(model, inputs), options) as Tensor[];
}

/** The elements of the first output. */
export const elements = (...parameters: Parameters<typeof evaluate>): unknown[] => [...evaluate(...parameters)[0].data];

export function expectClose(actual: Tensor, expected: readonly number[], relative = 1e-6, absolute = 0): void {
  const isClose = (value: number, i: number): boolean =>
    Math.abs(value - expected[i]) <= absolute + relative * Math.abs(expected[i]);
  expect(numbersOf(actual).map((value, i) => (isClose(value, i) ? expected[i] : value))).toEqual(expected);
}

export const failure = (code: string, message: RegExp = /./): Error =>
  expect.objectContaining({ code, message: expect.stringMatching(message) });
