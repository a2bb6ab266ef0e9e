import { expect, it } from "vitest";
import { load, run } from "../../src/index.ts";
import { Random } from "../functions/random.ts";
import { generatedFeeds, ints } from "../support/index.ts";
import { modelAt, simplifiedAlike } from "./support.ts";

const RUNS = Number(process.env.SIMPLIFY_RUNS ?? 60);

/** A chain of nodes that move data. Sizes are numbers or `undefined`, and reshapes take theirs from Shape nodes. */
function randomChain(random) {
  const below = (count) => random.pick(Array.from({ length: count }, (_, i) => i));
  let shape = [undefined, random.pick([undefined, 1, 4]), random.pick([1, 6])];
  const input = `float[N, ${shape[1] ?? "M"}, ${shape[2]}] v0`;
  const sizeAt = (x, name, start, end) => `${name} = Shape <start = ${start}, end = ${end}> (${x})`;
  const steps = [
    (x, y) => `${y} = ${random.pick(["Identity", "Neg"])}(${x})`,
    (x, y) => {
      const rest = [...shape.keys()];
      const perm = shape.map(() => rest.splice(below(rest.length), 1)[0]);
      shape = perm.map((axis) => shape[axis]);
      return `${y} = Transpose <perm = [${perm}]> (${x})`;
    },
    (x, y) => {
      const axis = below(shape.length + 1);
      shape = shape.toSpliced(axis, 0, 1);
      return `${ints(`${y}a`, [axis - random.pick([0, shape.length])])} ${y} = Unsqueeze(${x}, ${y}a)`;
    },
    (x, y) => {
      const axis = shape.lastIndexOf(1);
      if (axis < 0 || shape.length === 1) return `${y} = Identity(${x})`;
      shape = shape.toSpliced(axis, 1);
      return `${ints(`${y}a`, [axis])} ${y} = Squeeze(${x}, ${y}a)`;
    },
    (x, y) => {
      const axis = below(shape.length + 1);
      shape = [axis === 0 ? 1 : undefined, axis === shape.length ? 1 : undefined];
      return `${y} = Flatten <axis = ${axis}> (${x})`;
    },
    (x, y) => {
      const axis = below(shape.length);
      const lists = [
        [random.pick([0, 0, 1, -2])],
        [random.pick([2 ** 40, 2 ** 40, 3, -1])],
        [axis],
        [random.pick([1, 1, 2])],
      ];
      shape = shape.with(axis, undefined);
      return `${lists.map((list, i) => ints(`${y}p${i}`, list)).join(" ")} ${y} = Slice(${x}, ${lists.map((_, i) => `${y}p${i}`)})`;
    },
    (x, y) => {
      const [cut, rank] = [below(shape.length), shape.length];
      const target = random.pick([`${y}f, ${y}b`, `${y}b, ${y}f`, `${y}f, ${y}m`, `${y}f, ${y}p`]);
      // Without allowzero, a size of 0 that moves to another axis would copy the size there.
      const allowzero = target.includes("m") ? 0 : target.startsWith(`${y}f, ${y}b`) ? below(2) : 1;
      const lengths = { f: cut, b: rank - cut, m: 1, p: 1 };
      shape = target.split(", ").flatMap((name) => new Array(lengths[name.at(-1)]).fill(undefined));
      return `${sizeAt(x, `${y}f`, 0, cut)} ${sizeAt(x, `${y}b`, cut, rank)} ${ints(`${y}m`, [-1])} ${y}p = ReduceProd(${y}b)
        ${y}t = Concat <axis = 0> (${target}) ${y} = Reshape <allowzero = ${allowzero}> (${x}, ${y}t)`;
    },
  ];
  const length = 2 + below(4);
  const body = Array.from({ length }, (_, i) => random.pick([...steps, steps.at(-1)])(`v${i}`, `v${i + 1}`));
  return `g (${input}) => (float[${shape.map(() => "?")}] v${length}) { ${body.join("\n")} }`;
}

it("random chains of layout nodes give the same results at every size at which they run", async () => {
  let compared = 0;
  for (let seed = 0; seed < RUNS; seed++) {
    const text = randomChain(new Random(`chain ${seed}`));
    const bytes = modelAt(17, text);
    const sizes = [];
    for (const named of [
      { N: 2, M: 3 },
      { N: 1, M: 1 },
      { N: 0, M: 3 },
      { N: 2, M: 0 },
    ]) {
      const sizeOf = (name) => named[name];
      const feeds = generatedFeeds(bytes, sizeOf, () => 0);
      await run(await load(bytes), feeds).then(
        () => sizes.push(sizeOf),
        () => undefined,
      );
    }
    if (sizes.length === 0) continue;
    await simplifiedAlike(bytes, {}, sizes).catch((cause) => {
      throw new Error(`seed ${seed}: ${text}\n${cause.message}`, { cause });
    });
    compared += sizes.length;
  }
  expect(compared).toBeGreaterThan(2 * RUNS);
}, 120_000);
