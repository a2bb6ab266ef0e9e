import { expect, test } from "vitest";
import { opTypesOf } from "../support/index.ts";
import { convert, converted, expectSameOutputs, modelAt } from "./support.ts";

const FILTERS = [
  ...["floor", "ceil", "round_prefer_floor", "round_prefer_ceil"].map((mode) => `nearest_mode = "${mode}"`),
  'mode = "linear"',
  'mode = "linear", antialias = 1',
  'mode = "cubic"',
  'mode = "cubic", cubic_coeff_a = -0.5, exclude_outside = 1',
  'mode = "cubic", antialias = 1',
];

const COORDINATES = ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"];

test.each(COORDINATES)("stored weights give ONNX Runtime's Resize with %s coordinates", async (coordinates) => {
  const goals = [["int64[4] s = {1, 2, 13, 4}", "x, , , s"]];
  if (coordinates !== "align_corners") goals.push(["float[4] s = {1, 1, 0.65, 1.75}", "x, , s"]);
  for (const filter of FILTERS) {
    for (const [goal, inputs] of goals) {
      const settings = `${filter}, coordinate_transformation_mode = "${coordinates}"`;
      const source = modelAt(
        19,
        `(float[1,2,7,6] x) => (float[?,?,?,?] y) <${goal}> { y = Resize <${settings}> (${inputs}) }`,
      );
      const lowered = converted(source, 10);
      if (coordinates !== "asymmetric") expect(opTypesOf(lowered)).toContain("Gather");
      await expectSameOutputs(source, [lowered]);
    }
  }
});

test("refuses a nearest Resize whose neighbour is chosen by a rounding error", () => {
  const source = modelAt(
    19,
    `(float[7] x) => (float[4] y) <float[1] s = {0.6}> {
      y = Resize <coordinate_transformation_mode = "half_pixel_symmetric"> (x, , s) }`,
  );
  expect(convert(source, 18).errors.map(({ code }) => code)).toEqual(["feature-too-new"]);
});
