import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { Random } from "../functions/random.ts";
import { type Disturbance, Respeller } from "./respelling.ts";
import { expectSameResults, fuseGraph } from "./support.ts";

type Formula = (spell: Respeller) => string;

const rootMeanSquare = (spell: Respeller, data: string): string =>
  spell.root(spell.sum(spell.padded(spell.mean(spell.power(data, 2))), spell.number(0.01)));

const centered = (spell: Respeller): string => spell.difference(spell.x(), spell.mean(spell.x()));

const FORMULAS: readonly (readonly [opType: string, form: string, formula: Formula])[] = [
  ["Mish", "Softplus", (s) => s.product(s.x(), s.call("Tanh", s.padded(s.call("Softplus", s.x()))))],
  [
    "Mish",
    "Log and Exp",
    (s) => s.product(s.x(), s.call("Tanh", s.call("Log", s.sum(s.fixed(1), s.call("Exp", s.padded(s.x())))))),
  ],
  ["Softsign", "Abs", (s) => s.quotient([s.padded(s.x())], s.sum(s.fixed(1), s.call("Abs", s.x())))],
  ["Gelu", "Erf", (s) => s.over([s.x(), s.sum(s.fixed(1), s.padded(s.call("Erf", s.over([s.x()], Math.SQRT2))))], 2)],
  [
    "Gelu",
    "Tanh",
    (s) => {
      const cubic = s.sum(s.x(), s.product(s.fixed(0.044715), s.power(s.x(), 3)));
      const tanh = s.call("Tanh", s.product(s.fixed(Math.sqrt(2 / Math.PI)), cubic));
      return s.product(s.fixed(0.5), s.x(), s.sum(s.fixed(1), tanh));
    },
  ],
  ["HardSwish", "Relu6", (s) => s.over([s.x(), s.clampedFromZero(s.sum(s.x(), s.fixed(3)), 6)], 6)],
  ["Swish", "Sigmoid", (s) => s.product(s.padded(s.x()), s.call("Sigmoid", s.product(s.x(), s.number(1.702))))],
  ["RMSNormalization", "a mean", (s) => s.quotient([s.x(), "w"], rootMeanSquare(s, s.padded(s.x())))],
  [
    "LayerNormalization",
    "one centering",
    (s) => {
      const data = centered(s);
      return s.sum(s.quotient([data, "w"], rootMeanSquare(s, data)), "b");
    },
  ],
  ["LayerNormalization", "two centerings", (s) => s.quotient([centered(s), "w"], rootMeanSquare(s, centered(s)))],
  [
    "Softmax",
    "a maximum",
    (s) => {
      const powers = s.call("Exp", s.difference(s.x(), s.reduce("ReduceMax", s.x())));
      return s.quotient([powers], s.reduce("ReduceSum", s.padded(powers)));
    },
  ],
];

const SETTINGS = { seed: 6, numRuns: 20, endOnFailure: true };

// Verification is off, so these hold of the matcher alone.
describe.each(FORMULAS)("%s by %s", (opType, _, formula) => {
  it("is fused in any order, grouping and storage", async () => {
    const property = fc.asyncProperty(fc.nat(), async (seed) => {
      const graph = new Respeller(new Random(String(seed))).graph(formula);
      const fused = await fuseGraph(graph, 24, { verify: false });
      const working = fused.opTypes.filter((name) => name !== "Identity" && name !== "Cast");
      expect(working, graph).toEqual(["Add", opType, "Mul"]);
      expectSameResults(fused);
    });
    await fc.assert(property, SETTINGS);
  });

  it("stays with another constant, operand or axis", async () => {
    const counter = new Respeller(new Random(""));
    counter.graph(formula);
    const kinds = ["constant", "operand", "axis"] as const;
    const disturbances = kinds.flatMap((kind): Disturbance[] =>
      Array.from({ length: counter.places[kind] }, (_, place) => ({ kind, place })),
    );
    const property = fc.asyncProperty(fc.nat(), fc.constantFrom(...disturbances), async (seed, disturbance) => {
      const graph = new Respeller(new Random(String(seed)), disturbance).graph(formula);
      const fused = await fuseGraph(graph, 24, { verify: false });
      if (disturbance.kind === "constant") expect(fused.opTypes, graph).not.toContain(opType);
      expectSameResults(fused);
    });
    await fc.assert(property, SETTINGS);
  });
});
