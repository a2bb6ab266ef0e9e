import { expect, test } from "vitest";
import { RETIRED_DEFINITIONS } from "../../src/lowerings/functions/retired.ts";
import { allAdapters } from "../../src/lowerings/versions/index.ts";
import { operatorsOf, versionsOf } from "../../src/schema/signature.ts";

const REDUCTIONS = "L1 L2 LogSum LogSumExp Max Mean Min Prod Sum SumSquare".split(" ").map((name) => `Reduce${name}`);

/** The steps that keep the signature and change the meaning, or what an input may hold. */
const SAME_SIGNATURE = {
  7: ["PRelu"],
  8: ["Max", "Mean", "Min", "Sum"],
  10: ["Dropout"],
  11: [
    ..."ArgMax ArgMin Compress Concat ConvTranspose Flatten Gather Hardmax If LogSoftmax Loop OneHot".split(" "),
    ..."Scan Slice Softmax Split Squeeze Unsqueeze".split(" "),
    ...REDUCTIONS,
  ],
  18: ["OptionalGetElement", "ScatterElements", "ScatterND"],
  19: ["Pad", "Resize"],
  22: ["AveragePool", "MaxPool"],
  28: ["BitShift", "Mod"],
};

/** A signature without its types. */
const formOf = ({ inputs, outputs, attributes, minInputs, deprecated }) =>
  JSON.stringify([
    inputs.map(({ arity }) => arity),
    outputs.map(({ arity }) => arity),
    [...attributes.values()],
    minInputs,
    deprecated,
  ]);

const adapted = allAdapters().flatMap(({ operators, boundary }) => operators.map((name) => `${name}-${boundary}`));

test("every step that changes more than types has an adapter", () => {
  const needed = operatorsOf("").flatMap((name) =>
    versionsOf(name)
      .filter((version, i, all) => i > 0 && formOf(version) !== formOf(all[i - 1]))
      .map(({ since }) => `${name}-${since}`),
  );
  const meanings = Object.entries(SAME_SIGNATURE).flatMap(([since, names]) => names.map((name) => `${name}-${since}`));
  expect(needed.length).toBeGreaterThan(100);
  expect([...needed, ...meanings].filter((step) => !adapted.includes(step))).toEqual([]);
});

test("every adapter stands at a version of its operator, and alone", () => {
  const versions = [...operatorsOf(""), ...RETIRED_DEFINITIONS.map(({ opType }) => opType)].flatMap((name) =>
    versionsOf(name).map(({ since }) => `${name}-${since}`),
  );
  expect(adapted.filter((step, i) => !versions.includes(step) || adapted.indexOf(step) < i)).toEqual([]);
});
