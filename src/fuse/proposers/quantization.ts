import type { Finder } from "../proposal.ts";

export const dynamicQuantizeLinear: Finder = {
  opType: "DynamicQuantizeLinear",
  signs: ["ReduceMin"],
  proposer: (facts) => ({
    roots: ["QuantizeLinear"],
    propose: (output, core) =>
      facts.constant(core.input(1))
        ? []
        : [{ outputs: [output], anchor: core, operands: () => ({ inputs: [core.input(0)] }) }],
  }),
};
