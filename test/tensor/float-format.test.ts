import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { bitsOf } from "../../src/tensor/element-type.ts";
import { bitsOfFloat, floatFormat, floatOfBits, rounderOf } from "../../src/tensor/float-format.ts";
import { rawOfTensor, tensorFromRaw } from "../../src/tensor/raw.ts";
import { vectorOf, zeros } from "../../src/tensor/tensor.ts";

const LARGEST = {
  float16: 65504,
  bfloat16: 2 ** 127 * (2 - 2 ** -7),
  float8e4m3fn: 448,
  float8e4m3fnuz: 240,
  float8e5m2: 57344,
  float8e5m2fnuz: 57344,
  float6e2m3: 7.5,
  float6e3m2: 28,
  float4e2m1: 6,
};

describe.each(Object.keys(LARGEST))("%s", (type) => {
  const values = Array.from({ length: 2 ** bitsOf(type) }, (_, bits) => floatOfBits(bits, type));
  const finite = values.filter((value) => Number.isFinite(value) && value >= 0 && !Object.is(value, -0));

  test("has the largest value that its specification gives", () => {
    expect(floatFormat(type).max).toBe(LARGEST[type]);
    expect(finite.at(-1)).toBe(LARGEST[type]);
  });

  test("every bit pattern but NaN comes back", () => {
    expect(values.filter((value, bits) => !Number.isNaN(value) && bitsOfFloat(value, type) !== bits)).toEqual([]);
  });

  test("rounds to the nearer neighbour, and a tie to the even one", () => {
    const round = rounderOf(type);
    const property = fc.property(fc.nat(finite.length - 2), (i) => {
      const [low, high] = [finite[i], finite[i + 1]];
      expect(round(low + (high - low) * 0.49)).toBe(low);
      expect(round(-(low + (high - low) * 0.51))).toBe(-high);
      expect(round((low + high) / 2)).toBe(i % 2 === 0 ? low : high);
    });
    fc.assert(property, { seed: 1 });
  });
});

test("float16 overflows at the midpoint past its largest value", () => {
  expect([65519.99, 65520, -1e9].map(rounderOf("float16"))).toEqual([65504, Infinity, -Infinity]);
});

test("narrow integers are packed from the low bits up", () => {
  expect([...rawOfTensor(vectorOf("int4", [-8, 7, -1]))]).toEqual([0x78, 0x0f]);
  expect([...tensorFromRaw("int2", [5], (raw) => raw.set([0b11_10_01_00, 0b10])).data]).toEqual([0, 1, -2, -1, -2]);
});

test("a tensor past the limit is refused before it is allocated", () => {
  expect(() => zeros("float32", [2 ** 20, 2 ** 20])).toThrow(/limit/);
});
