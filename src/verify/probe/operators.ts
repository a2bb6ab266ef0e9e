import type { Node } from "../../graph/node.ts";

const ELEMENT_WISE =
  " Abs Acos Acosh Add And Asin Asinh Atan Atanh BitShift BitwiseAnd BitwiseNot BitwiseOr BitwiseXor Cast CastLike" +
  " Ceil Celu Clip Constant Cos Cosh Div Elu Equal Erf Exp Floor Gelu Greater GreaterOrEqual HardSigmoid HardSwish" +
  " Identity IsInf IsNaN LeakyRelu Less LessOrEqual Log Max Mean Min Mish Mod Mul Neg Not Or Pow PRelu Reciprocal" +
  " Relu Round Selu Shrink Sigmoid Sign Sin Sinh Softplus Softsign Sqrt Sub Sum SwiGLU Swish Tan Tanh ThresholdedRelu Where Xor ";

/** Whether each element of the result depends on the elements at the same place alone. */
export const isElementWise = (node: Node): boolean =>
  node.signature !== undefined && ELEMENT_WISE.includes(` ${node.opType} `) && !node.attribute("axis");

/** Whether the node may draw random numbers. Dropout does when it is told to train. */
export const isRandom = (node: Node): boolean =>
  node.opType.startsWith("Random") ||
  node.opType === "Bernoulli" ||
  node.opType === "Multinomial" ||
  (node.is("Dropout") && (node.inputs.length > 2 || node.get("int", "is_test") === 0));

/** Their float vectors are scales and regions, and no data. */
export const isResize = (node: Node): boolean => node.is("Resize") || node.is("Upsample");

const COMMUTATIVE = ["Add", "And", "Equal", "Max", "Min", "Mul", "Or", "Sum", "Xor"];

export const isCommutative = (node: Node): boolean => COMMUTATIVE.some((opType) => node.is(opType));

const FEATURE_AXES =
  /Attention|Conv|Pool$|Normalization$|^(GridSample|PRelu|Resize|Upsample|RoiAlign|RotaryEmbedding|LRN|LSTM|GRU|RNN)$/;

/** Whether the axes after the first are heads, channels or the sides of an image. */
export const hasFeatureAxes = (node: Node): boolean => FEATURE_AXES.test(node.opType);
