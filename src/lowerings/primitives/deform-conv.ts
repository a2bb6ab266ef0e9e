import { sizeOf, tensorOf } from "../../tensor/tensor.ts";
import { inWorkingType } from "../functions/precision.ts";
import { combined, joined, sizeAt, sizeOfAxes } from "../functions/sizes.ts";
import { type Body, type Lowering, lowering } from "../lowering.ts";
import { axisSizes } from "../parameters.ts";
import { reshaped } from "../reshape.ts";
import { alongAxis, positionsAlong, range, repeated } from "../shapes.ts";
import { weightShape } from "./convolutions.ts";
import { interpolated, LINEAR, ownImages } from "./interpolation.ts";
import { explicitWindows } from "./sliding.ts";

/** The samples at the displaced taps become channels for a 1x1 Conv. Each offset group is an image of its own. */
const deformConv: Body = (op, node) => {
  const [image, offsets, bias, mask] = [node.input(0), node.input(2), node.inputs[3], node.inputs[4]];
  const [[filters, groupChannels, ...kernel], windows] = [weightShape(op, node), explicitWindows(op, node)];
  const [group, offsetGroups, taps] = [node.int("group"), node.int("offset_group"), sizeOf(kernel)];
  const [batch, outputs, points] = [sizeAt(op, image, 0), axisSizes(op, offsets).slice(2), sizeOfAxes(op, offsets, 2)];
  const [count, channels] = [combined(op, batch, "Mul", offsetGroups), group * groupChannels];
  const samples = inWorkingType(op, image, (wide) => {
    const type = op.elementOf(wide);
    const data = reshaped(op, wide, [count, channels / offsetGroups, ...axisSizes(op, image).slice(2)]);
    const shifts = reshaped(op, op.cast(offsets, type), [count, taps, kernel.length, points]);
    const positions = windows.map(({ stride, dilation, before }, i) => {
      const steps = alongAxis(op, op.cast(positionsAlong(op, offsets, i + 2), type), i, kernel.length);
      const starts = op.call("Expand", [op.Mul(steps, op.scalar(stride, type)), op.ints(joined(op, outputs))]);
      const inKernel = range(taps).map((tap) => (Math.floor(tap / sizeOf(kernel.slice(i + 1))) % kernel[i]) * dilation);
      const fromStart = tensorOf(
        type,
        [taps, 1],
        inKernel.map((place) => place - before),
      );
      const regular = op.Add(op.Reshape(starts, [-1]), op.constant(fromStart));
      return op.Add(regular, op.call("Gather", [shifts, op.scalar(i, "int64")], { axis: 2 }));
    });
    return interpolated(op, data, positions, { filter: LINEAR, images: ownImages(op, data, 3), outside: "zeros" });
  });
  const masked = mask ? op.Mul(samples, reshaped(op, mask, [count, taps, points, 1])) : samples;
  const columns = reshaped(op, op.Transpose(masked, [0, 3, 1, 2]), [batch, channels * taps, ...outputs]);
  const kernel_shape = repeated(1, kernel.length);
  const weights = op.Reshape(node.input(1), [filters, groupChannels * taps, ...kernel_shape]);
  return op.call("Conv", [columns, weights, bias], { group, kernel_shape });
};

export const deformConvLowerings = (): Lowering[] => [lowering("DeformConv", "as a Gather and a 1x1 Conv", deformConv)];
