import { integersBetween } from "../../tensor/indices.ts";
import { numbersOf, scalarOf, sizeOf, type Tensor, vectorOf } from "../../tensor/tensor.ts";
import { invalid, type KernelTable } from "../kernel.ts";
import { listArgument, resolveAxes, resolveAxis } from "../loops/axes.ts";
import { broadcastShape, broadcastTo } from "../loops/broadcast.ts";
import { reshaped } from "../loops/elements.ts";
import { copyView, stridesOf, transposed } from "../loops/strides.ts";

export function unsqueezed(x: Tensor, axes: readonly number[]): Tensor {
  const rank = x.shape.length + axes.length;
  const added = new Set(resolveAxes(axes, rank));
  let next = 0;
  return reshaped(
    x,
    integersBetween(0, rank).map((axis) => (added.has(axis) ? 1 : x.shape[next++])),
  );
}

function tiled(x: Tensor, repeats: readonly number[]): Tensor {
  if (repeats.length !== x.shape.length) invalid(`Tile needs ${x.shape.length} repeats, not ${repeats.length}`);
  const copies = copyView(
    x,
    x.shape.flatMap((extent, axis) => [repeats[axis], extent]),
    stridesOf(x.shape).flatMap((stride) => [0, stride]),
  );
  return reshaped(
    copies,
    x.shape.map((extent, axis) => extent * repeats[axis]),
  );
}

function imageShape({ shape }: Tensor, block: number): readonly number[] {
  if (shape.length !== 4) invalid(`expected a tensor of rank 4, not one of shape [${shape}]`);
  return block > 0 ? shape : invalid(`blocksize ${block} is not positive`);
}

export const shapeKernels: KernelTable = {
  Identity: ({ inputs }) => inputs,

  Shape({ node, tensor }) {
    const { shape } = tensor(0);
    return vectorOf("int64", shape.slice(node.int("start", 0), node.int("end", shape.length)));
  },

  Size: ({ tensor }) => scalarOf("int64", tensor(0).data.length),

  Reshape(call) {
    const x = call.tensor(0);
    const asked = listArgument(call, "shape", 1) ?? invalid("Reshape needs a shape");
    const copiesZeros = call.node.int("allowzero", 0) === 0;
    const shape = asked.map((extent, axis) => (extent === 0 && copiesZeros ? (x.shape[axis] ?? NaN) : extent));
    const free = shape.indexOf(-1);
    if (free >= 0) shape[free] = x.data.length / sizeOf(shape.toSpliced(free, 1));
    if (!shape.every(Number.isInteger)) invalid(`a tensor of shape [${x.shape}] cannot take the shape [${asked}]`);
    return reshaped(x, shape);
  },

  Flatten({ node, tensor }) {
    const x = tensor(0);
    const rank = x.shape.length;
    const axis = node.int("axis") === rank ? rank : resolveAxis(node.int("axis"), rank);
    return reshaped(x, [sizeOf(x.shape.slice(0, axis)), sizeOf(x.shape.slice(axis))]);
  },

  Squeeze(call) {
    const x = call.tensor(0);
    const listed = listArgument(call, "axes", 1);
    const axes = listed?.length ? listed.map((axis) => resolveAxis(axis, x.shape.length)) : undefined;
    if (axes?.some((axis) => x.shape[axis] !== 1)) invalid(`axes [${listed}] of shape [${x.shape}] are not all 1`);
    return reshaped(
      x,
      x.shape.filter((extent, axis) => (axes ? !axes.includes(axis) : extent !== 1)),
    );
  },

  Unsqueeze: (call) => unsqueezed(call.tensor(0), listArgument(call, "axes", 1) ?? invalid("Unsqueeze needs axes")),

  Transpose({ node, tensor }) {
    const x = tensor(0);
    return transposed(x, node.ints("perm") ?? integersBetween(0, x.shape.length).reverse());
  },

  Expand: ({ tensor }) => broadcastTo(tensor(0), broadcastShape(tensor(0).shape, numbersOf(tensor(1)))),

  Tile({ node, tensor }) {
    const [x, repeats] = [tensor(0), numbersOf(tensor(1))];
    if (node.opset >= 6) return tiled(x, repeats);
    const tiledAxis = resolveAxis(numbersOf(tensor(2))[0], x.shape.length);
    return tiled(
      x,
      x.shape.map((_, axis) => (axis === tiledAxis ? repeats[0] : 1)),
    );
  },

  DepthToSpace({ node, tensor }) {
    const [x, block, mode] = [tensor(0), node.int("blocksize"), node.string("mode", "DCR")];
    const [batch, channels, height, width] = imageShape(x, block);
    const depth = channels / block ** 2;
    if (mode !== "DCR" && mode !== "CRD") invalid(`DepthToSpace has no mode "${mode}"`);
    if (!Number.isInteger(depth)) invalid(`${channels} channels do not make blocks of ${block} by ${block}`);
    const moved =
      mode === "DCR"
        ? transposed(reshaped(x, [batch, block, block, depth, height, width]), [0, 3, 4, 1, 5, 2])
        : transposed(reshaped(x, [batch, depth, block, block, height, width]), [0, 1, 4, 2, 5, 3]);
    return reshaped(moved, [batch, depth, height * block, width * block]);
  },

  SpaceToDepth({ node, tensor }) {
    const [x, block, mode] = [tensor(0), node.int("blocksize"), node.string("mode", "DCR")];
    const [batch, channels, height, width] = imageShape(x, block);
    if (mode !== "DCR" && mode !== "CRD") invalid(`SpaceToDepth has no mode "${mode}"`);
    if (height % block || width % block) invalid(`${height} by ${width} does not divide into blocks of ${block}`);
    const blocks = reshaped(x, [batch, channels, height / block, block, width / block, block]);
    const moved = transposed(blocks, mode === "DCR" ? [0, 3, 5, 1, 2, 4] : [0, 1, 3, 5, 2, 4]);
    return reshaped(moved, [batch, channels * block ** 2, height / block, width / block]);
  },
};
