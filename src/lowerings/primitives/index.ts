import type { Tensor } from "../../tensor/tensor.ts";
import { formLowerings } from "../forms/index.ts";
import { ANY_OPERATOR, type Lowering, lowering } from "../lowering.ts";
import { readsQuantizedWeights } from "../weights.ts";
import { basicLowerings } from "./basic.ts";
import { integerProductLowerings } from "./integer-products.ts";
import { layerLowerings } from "./layers.ts";
import { layoutLowerings } from "./layout.ts";
import { quantizationLowerings } from "./quantization.ts";
import { typeLowerings } from "./types.ts";

const constant = lowering(
  ANY_OPERATOR,
  "as a constant",
  (op, { outputs }) => outputs.map((output) => output && op.constant(op.facts.constant(output) as Tensor)),
  {
    opset: "own",
    since: 1,
    when: {
      text: "a small result that is the same in every run",
      holds: (node, facts) =>
        !node.is("Constant") &&
        node.domain === "" &&
        node.outputs.every((output) => !output || facts.constant(output)) &&
        !readsQuantizedWeights(node, facts),
    },
  },
);

/** Where two ways cost the same, the earlier one is taken. */
export const decompositions = (): Lowering[] => [
  constant,
  ...basicLowerings(),
  ...typeLowerings(),
  ...quantizationLowerings(),
  ...integerProductLowerings(),
  ...formLowerings(),
  ...layoutLowerings(),
  ...layerLowerings(),
];
