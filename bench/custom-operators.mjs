import { writeFileSync } from "node:fs";
import { modelOf, repeat } from "./graph-maker.mjs";

const UNARY = ["Sin", "Cos", "Tanh", "Sigmoid", "Erf", "Atan", "Abs", "Asinh", "Softplus", "Relu"];
const CALLS_EACH = 20;

/** Each pair of unary operators makes another function. */
const partsOf = (index) => [UNARY[index % UNARY.length], UNARY[Math.floor(index / UNARY.length)]];

function definitionOf(index) {
  const [inner, outer] = partsOf(index);
  return `<domain: "acme", opset_import: ["": 18]>
Activation${index} (x) => (y) { a = ${inner}(x) b = ${outer}(a) c = Mul(x, b) y = Add(c, a) }
`;
}

/** A model that calls `count` custom operators, or spells them out. Their definitions are written to `path`.onnxtxt. */
export function customOperators(path, count, isSpelled) {
  writeFileSync(`${path}.onnxtxt`, Array.from({ length: count }, (_, index) => definitionOf(index)).join("\n"));
  return modelOf(["batch", 16], 18, (g, input) =>
    repeat(count * CALLS_EACH, input, (x, call) => {
      if (!isSpelled) return g.add(`acme.Activation${call % count}`, [x]);
      const [inner, outer] = partsOf(call % count);
      const a = g.add(inner, [x]);
      return g.add("Add", [g.add("Mul", [x, g.add(outer, [a])]), a]);
    }),
  );
}
