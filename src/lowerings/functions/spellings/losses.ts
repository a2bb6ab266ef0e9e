import { refuse } from "../../../diagnostics/error.ts";
import { settingsOf } from "../../../graph/builder.ts";
import type { Body } from "../../lowering.ts";

/** The documented body moves the classes to the last axis first, which opset 13 made needless. */
export const crossEntropyOnClassAxis: Body = (op, node) => {
  const scores = node.input(0);
  if (op.opset < 13 && op.rankOf(scores) !== 2) refuse("operator-too-new", "LogSoftmax would span further axes");
  const logarithms = op.call("LogSoftmax", [scores], { axis: 1 });
  const loss = op.call("NegativeLogLikelihoodLoss", [logarithms, node.input(1), node.inputs[2]], settingsOf(node));
  return [loss, node.outputs[1] && logarithms];
};
