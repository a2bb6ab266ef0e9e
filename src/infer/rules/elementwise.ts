import type { Dims } from "../../tensor/value-type.ts";
import { broadcast } from "../broadcast.ts";
import { each, type ShapeRule, type ShapeRules, type Site } from "../site.ts";

export const likeInput: ShapeRule = (site) => site.shape(0);

export function broadcastInputs(site: Site): Dims | undefined {
  let shape = site.shape(0);
  for (let i = 1; i < site.inputs.length; i++) shape = broadcast(shape, site.shape(i));
  return shape;
}

/** Before `version`, the other inputs had to fit the first. */
const broadcastsFrom =
  (version: number): ShapeRule =>
  (site) =>
    site.since < version ? site.shape(0) : broadcastInputs(site);

export const elementwiseRules = (): ShapeRules => ({
  ...each("Abs Ceil Clip Exp Erf Floor Log Neg Reciprocal Round Sign Sqrt", likeInput),
  ...each("Acos Acosh Asin Asinh Atan Atanh Cos Cosh Sin Sinh Tan Tanh", likeInput),
  ...each("Celu Elu Gelu HardSigmoid HardSwish LeakyRelu Mish PRelu Relu Selu Shrink Sigmoid", likeInput),
  ...each("Softplus Softsign SwiGLU Swish ThresholdedRelu", likeInput),
  ...each("BitCast BitwiseNot Cast CastLike IsInf IsNaN Not RegexFullMatch", likeInput),
  ...each("CumProd CumSum DequantizeLinear QuantizeLinear", likeInput),
  ...each("Add And Div Equal Greater Less Mul Or Pow Sub Xor", broadcastsFrom(7)),
  ...each("Max Mean Min Sum", broadcastsFrom(8)),
  ...each("BitShift BitwiseAnd BitwiseOr BitwiseXor GreaterOrEqual LessOrEqual", broadcastInputs),
  ...each("Mod Where", broadcastInputs),
});
