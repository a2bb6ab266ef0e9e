import { operatorLowerings } from "../src/api/lowerings.ts";
import { type FunctionOperator, functionOperators } from "../src/api/ops.ts";
import { loweringText, overviewOf } from "../src/report/ops-text.ts";

/** What the default body does instead, for each operator that has a correction. */
const REMEDIES: Record<string, string> = {
  Attention: "The softmax in at least the data's precision",
  Bernoulli: "`Less(random, p)`, drawn in at least float32",
  BlackmanWindow: "float64 throughout",
  CausalConvWithState: "One more step in the Conv, which is cut off, unless the length is fixed",
  Celu: "`Max(x, 0) + Min(alpha * (Exp(x / alpha) - 1), 0)`",
  Clip: "Max, then Min",
  DynamicQuantizeLinear: "A scale of 1 in that case",
  Elu: "`Tanh(x / 2) * (Exp(x) + 1)` for `Exp(x) - 1`",
  Gelu: "float64 constants",
  GroupNormalization: "The mean square of `x - mean`, in at least float32",
  HammingWindow: "float64 throughout",
  HannWindow: "float64 throughout",
  HardSwish: "float64 constants, with Min and Max",
  LayerNormalization: "The mean square of `x - mean` over the axes themselves, in at least float32",
  LinearAttention: "One token of zeros for an empty sequence, unless the length is fixed",
  LogSoftmax: "float32, unless the length is known to be shorter",
  MeanVarianceNormalization: "The mean square of data that is centered twice, in at least float32",
  NegativeLogLikelihoodLoss: "float32",
  Range: "Counts in float64, then `start + i * delta` without a Loop",
  ReduceL2: "float32 for 16-bit floats, float64 for the rest",
  ReduceLogSum: "float32 for 16-bit floats, float64 for integers",
  ReduceLogSumExp: "Subtracts the maximum first",
  RMSNormalization: "float64 for float64 data, else at least float32",
  Selu: "`Tanh(x / 2) * (Exp(x) + 1)` for `Exp(x) - 1`",
  Shrink: "float32 for float16; float64 for integers, with 64-bit ones kept exact",
  Softmax: "float32, unless the length is known to be shorter",
  SoftmaxCrossEntropyLoss: "float32",
  Softplus: "`Relu(x) + Log(u) + (t - (u - 1)) / u`, with `t = Exp(-Abs(x))` and `u = t + 1`",
  ThresholdedRelu: "Compares in float32",
};

const table = ([header, ...rows]: readonly (readonly string[])[]): string =>
  [header, header.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");

function correctionRows({ name, correction }: FunctionOperator): string[][] {
  if (!correction) return [];
  if (!REMEDIES[name]) throw new Error(`the correction of ${name} is not described`);
  return [[name, correction.reason, REMEDIES[name]]];
}

/** The text of docs/operators.md. */
export function operatorTable(): string {
  const operators = functionOperators();
  return `# Operators

<!-- Generated from scripts/operator-table.ts by \`npm run generate:docs\`. -->

\`\`\`sh
onnx-fn ops Mod                    # the ways to write one operator
onnx-fn expand model.onnx --op Mod # use one of them
\`\`\`

\`--op\`, \`--opset\` and \`--target\` choose among the same [lowerings](#lowerings), and chain them until every node is
allowed. A *function operator* is one that the standard defines by a *body* of simpler operators.

## Function operators

\`expand\` can spell out these ${operators.length} operators at every opset that has them, also in versions for which the standard
documents no body. Those marked "on request" are the building blocks: they are expanded only when \`--op\`, \`--all\`,
\`--opset\` or \`--target\` selects them.

\`\`\`sh
onnx-fn ops                        # the table below
onnx-fn ops Softplus --opset 13    # one body, in ONNX text syntax
onnx-fn ops Softplus --literal     # the documented body
\`\`\`

${table(overviewOf(operators))}

## Corrected bodies

Where the body that onnx 1.23 documents gives wrong numbers, \`expand\` writes a corrected one and says so.
\`--literal\` writes the documented one, and refuses the types for which that is not valid ONNX.

${table([["Operator", "The documented body", "The corrected body"], ...operators.flatMap(correctionRows)])}

## How a body is written

These hold with \`--literal\` too.

- Static sizes are constants. Casts to the same type, branches that are never taken, terms that are always 0 and nodes
  for unused outputs are left out. A sum of two values is an Add.
- Before opset 15, which has CastLike, a constant is stored in the data's type. Before opset 9, which has Where, Min and
  Max take its place.
- AffineGrid multiplies a 2-D or a 3-D grid directly, without the standard's If nodes.
- Where a documented body would be invalid, we correct it: Attention's masks have the data's type, 4-D inputs stay 4-D
  whatever the head counts say, and a negative scale keeps its sign; CenterCropPad casts an int32 shape; CastLike passes
  \`round_mode\` on.

## What a body needs to know

Symbolic dimensions and unknown ranks are fine, except as follows. A node that lacks one of these is reported, and
declaring it in the model's \`value_info\` helps.

| Operator | Needs |
| --- | --- |
| AffineGrid | The second dimension of \`theta\`, or the length of \`size\` |
| Attention, RotaryEmbedding | The rank, if the node has a head count |
| CausalConvWithState | The number of channels |
| PRelu before opset 7 | The ranks |
| Softmax and LogSoftmax before opset 5 | The rank |
| CastLike, SequenceMap, and bodies that compute in another type than their data | The element type |

Attention and RMSNormalization are refused when their inputs differ in element type.

## Lowerings

A condition is in brackets. A way that needs fixed sizes says so when it is tried, and names \`--shape\`. The last row
holds for every operator. [Opsets](opsets.md) lists the steps between versions of one operator.

${table([["Operator", "Can be written"], ...operatorLowerings().map(({ operator, lowerings }) => [operator === "*" ? "Any" : operator, lowerings.map(loweringText).join("; ")])])}
`;
}
