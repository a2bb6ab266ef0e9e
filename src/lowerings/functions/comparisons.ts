import type { Definition } from "./definition.ts";

const orEqual = (strict: "Greater" | "Less"): Definition => ({
  opType: `${strict}OrEqual`,
  example: { inputs: [{ shape: [2, 8] }, { shape: [8] }] },
  documented(op, node) {
    const [a, b] = [node.input(0), node.input(1)];
    return op.binary("Or", op.binary(strict, a, b), op.binary("Equal", a, b));
  },
});

export const greaterOrEqual = orEqual("Greater");

export const lessOrEqual = orEqual("Less");
