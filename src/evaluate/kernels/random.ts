import { type Shape, type Tensor, zeros } from "../../tensor/tensor.ts";
import { type Call, invalid, type Kernel, type KernelTable } from "../kernel.ts";
import { zipElements } from "../loops/broadcast.ts";
import { filled, float64Copy, mapElements, narrowed, soleNumber } from "../loops/elements.ts";
import { requestedType } from "./cast.ts";
import { softmax } from "./normalization.ts";

type Distribution = (call: Call) => () => number;

const uniform: Distribution = ({ node, random }) => {
  const [low, high] = [node.float("low"), node.float("high")];
  return () => low + (high - low) * random();
};

/** By the Box-Muller transform. */
const normal: Distribution = ({ node, random }) => {
  const [mean, scale] = [node.float("mean"), node.float("scale")];
  return () => mean + scale * Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
};

function drawn(shape: Shape, draw: () => number): Tensor {
  const result = zeros("float64", shape);
  for (let i = 0; i < result.data.length; i++) result.data[i] = draw();
  return result;
}

/** The `Like` operators take the shape, and by default the type, from an input. */
const sampler =
  (distribution: Distribution): Kernel =>
  (call) => {
    const like = call.optional(0);
    const shape = like?.shape ?? call.node.require("ints", "shape");
    return narrowed(drawn(shape, distribution(call)), requestedType(call, "dtype", like?.type));
  };

/** The share of elements to drop, which is 0 outside training. */
function dropoutRatio({ node, optional }: Call): number {
  if (node.opset < 7) return node.int("is_test") ? 0 : node.float("ratio");
  const [ratio, training] = [optional(1), optional(2)];
  if (!training || !soleNumber(training, "training_mode")) return 0;
  return ratio ? soleNumber(ratio, "ratio") : 0.5;
}

export const randomKernels: KernelTable = {
  RandomNormal: sampler(normal),
  RandomNormalLike: sampler(normal),
  RandomUniform: sampler(uniform),
  RandomUniformLike: sampler(uniform),

  Bernoulli(call) {
    const chances = call.tensor(0);
    const outcomes = mapElements(chances, "float64", (chance: number) => Number(call.random() < chance));
    return narrowed(outcomes, requestedType(call, "dtype", chances.type));
  },

  Multinomial(call) {
    const { shape, data } = float64Copy(call.tensor(0));
    const [rows, classes] = shape;
    if (shape.length !== 2 || classes === 0) invalid(`Multinomial needs rows of classes, not shape [${shape}]`);
    const samples = call.node.int("sample_size");
    const result = zeros("float64", [rows, samples]);
    for (let row = 0; row < rows; row++) {
      const chances = data.subarray(row * classes, (row + 1) * classes);
      softmax(chances);
      for (let sample = 0; sample < samples; sample++) {
        let chosen = 0;
        for (let rest = call.random(); chosen < classes - 1 && rest >= chances[chosen]; ) rest -= chances[chosen++];
        result.data[row * samples + sample] = chosen;
      }
    }
    return narrowed(result, requestedType(call, "dtype"));
  },

  Dropout(call) {
    const [x, ratio] = [call.tensor(0), dropoutRatio(call)];
    const maskType = call.node.opset < 10 ? x.type : "bool";
    if (!(ratio >= 0 && ratio < 1)) invalid(`the ratio ${ratio} is outside [0, 1)`);
    if (ratio === 0) return [x, call.node.outputs[1] && filled(maskType, x.shape, 1)];
    const mask = mapElements(x, maskType, () => Number(call.random() >= ratio));
    const scaled = zipElements<number>(x, mask, "float64", (element, kept) => (element * kept) / (1 - ratio));
    return [narrowed(scaled, x.type), mask];
  },
};
