import { expect, test } from "vitest";
import { expand, load, save } from "../../src/index.ts";
import { numbersOf, tensorOf } from "../../src/tensor/tensor.ts";
import { runInOnnxruntime } from "../support/index.ts";
import { modelOf } from "./harness.ts";

const row = (...numbers) => tensorOf("float32", [1, 1, 1, numbers.length], numbers);
const floats = (shape, ...numbers) => tensorOf("float32", shape, numbers);

test.each([
  [
    "Resize",
    '(float[1,1,1,3] x, int64[4] s) => (float[?,?,?,?] y) { y = Resize <mode = "linear", coordinate_transformation_mode = "align_corners"> (x, , , s) }',
    { x: row(1, 3, Infinity), s: tensorOf("int64", [4], [1, 1, 1, 5]) },
    [1, 2, 3, Infinity, Infinity],
  ],
  [
    "Resize",
    '(float[1,1,1,4] x, int64[4] s) => (float[?,?,?,?] y) { y = Resize <mode = "cubic", antialias = 1> (x, , , s) }',
    { x: row(Infinity, 3, 5, 7), s: tensorOf("int64", [4], [1, 1, 1, 1]) },
    [Infinity],
  ],
  ...["zeros", "border", "reflection"].map((padding) => [
    "GridSample",
    `(float[1,1,1,3] x, float[1,1,3,2] g) => (float[1,1,1,3] y) { y = GridSample <align_corners = 1, padding_mode = "${padding}"> (x, g) }`,
    { x: row(1, 3, Infinity), g: floats([1, 1, 3, 2], -0.5, 0, 0, 0, 1, 0) },
    [2, 3, Infinity],
  ]),
  [
    // The first region has fewer samples than the second, and the third lies outside the image.
    "RoiAlign",
    "(float[1,1,1,4] x, float[3,4] r, int64[3] i) => (float[3,1,1,1] y) { y = RoiAlign (x, r, i) }",
    {
      x: row(1, 3, 5, Infinity),
      r: floats([3, 4], 3, 0, 4, 1, 0, 0, 3, 1, 9, 0, 10, 1),
      i: tensorOf("int64", [3], [0, 0, 0]),
    },
    [Infinity, 3, 0],
  ],
])("an infinity stays one in %s: %s", async (operator, graph, feeds, wanted) => {
  const { model } = await expand(await load(modelOf(graph, {})), { ops: [operator] });
  const { y } = await runInOnnxruntime(await save(model), feeds);
  expect(numbersOf(y)).toEqual(wanted);
});
