import type { Finder } from "../proposal.ts";
import { innermost, producerOf } from "../view/operators.ts";
import { firstOf, nodesBehind, withAndWithoutCasts } from "./walk.ts";

// The operators that make a tensor from a few numbers.

export const range: Finder = {
  opType: "Range",
  signs: ["Ceil"],
  proposer: () => ({
    roots: ["Loop", "Add"],
    propose(output) {
      const anchor = firstOf(nodesBehind(output, ["Loop", "Add", "Mul", "CumSum", "ConstantOfShape", "Relu"]), "Ceil");
      const steps = producerOf(anchor?.input(0), "Div");
      const span = producerOf(steps?.input(0), "Sub");
      if (!anchor || !steps || !span) return [];
      const bounds = [span.input(1), span.input(0), steps.input(1)];
      return [bounds.map(innermost), ...withAndWithoutCasts(bounds)].map((inputs) => ({
        outputs: [output],
        anchor,
        operands: () => ({ inputs }),
      }));
    },
  }),
};

const cosineWindow = (opType: string): Finder => ({
  opType,
  signs: ["Cos", "Sin"],
  proposer: (facts) => ({
    roots: ["Add", "Sub"],
    propose(output) {
      const nodes = nodesBehind(output, ["Add", "Sub", "Mul", "Cos", "Sin"]);
      const anchor = firstOf(nodes, "Range");
      if (!anchor || facts.shape(output)?.length !== 1 || !(firstOf(nodes, "Cos") ?? firstOf(nodes, "Sin"))) return [];
      const inputs = [innermost(anchor.input(1))];
      return [1, 0].map((periodic) => ({
        outputs: [output],
        anchor,
        operands: (op) => ({ inputs, settings: { periodic, output_datatype: op.elementOf(output) } }),
      }));
    },
  }),
});

export const windows: readonly Finder[] = ["BlackmanWindow", "HammingWindow", "HannWindow"].map(cosineWindow);
