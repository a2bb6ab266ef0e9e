import { expect, test } from "vitest";
import { Value } from "../../src/graph/value.ts";
import { ValueMap } from "../../src/graph/value-map.ts";

test("it agrees with a Map for values that share a number, have none, or have one past its room", () => {
  const values = [0, 0, 0, 0, 1, -1, -1, 2, 1e15].map((index) => new Value("", index));
  const [ours, plain] = [new ValueMap(2), new Map()];
  for (let step = 0; step < 2 * values.length; step++) {
    for (const map of [ours, plain]) map.set(values[(4 * step) % values.length], step);
    expect([ours.size, ...values.map((value) => ours.get(value))]).toEqual([
      plain.size,
      ...values.map((value) => plain.get(value)),
    ]);
  }
});
