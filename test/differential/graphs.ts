import { randomStream } from "../../src/evaluate/random.ts";
import { generatedFeeds, modelFromText } from "../support/index.ts";
import { PIECES } from "./pieces.ts";

const OPSETS = [9, 11, 12, 13, 14, 17, 18, 19, 21, 23, 24];

/** Gives a piece's own names a prefix, and its `x`, `y` and `v` the names that they have in the graph. */
function renamed(nodes, prefix, ports) {
  const results = Array.from(nodes.matchAll(/((?:\w+, )*\w+) = [A-Z]/g), ([, names]) => names.split(", ")).flat();
  // Attributes and literals stand between angle brackets. So do branches, whose names need the prefix too.
  return nodes.replace(
    /<(?!then_branch)[^>]*>|\w+/g,
    (word) => ports[word] ?? (results.includes(word) ? prefix + word : word),
  );
}

/** The graph of a seed, with inputs in several sizes and a source of further choices. */
export function randomGraph(seed) {
  const random = randomStream(seed);
  const pick = (...choices) => choices[Math.floor(random() * choices.length)];
  const opset = pick(...OPSETS);
  const pieces = Array.from({ length: pick(1, 2, 3) }, () => pick(...PIECES.filter(({ since }) => since <= opset)));
  let x = "v";
  const nodes = pieces.map(({ write, endsChain }, i) => {
    const choices = { opset, axis: pick(-3, -2, -1, 0, 1, 2), flag: pick(0, 1), pick };
    const text = renamed(write(choices), `p${i}_`, { x, y: `y${i}` });
    if (!endsChain) x = `y${i}`;
    return text;
  });
  const dims = ["A", "B", "C"].map((name) => pick(name, name, name, name, 1, 3));
  const text = `<ir_version: 10, opset_import: ["": ${opset}]>
g (float[${dims}] v) => (${pieces.map((_, i) => `float[] y${i}`)}) {
    ${nodes.join("\n    ")}
}`;
  const bytes = modelFromText(text);
  const feeds = [
    [2, 3, 4, 5],
    [1, 1, 2],
    [0, 2, 3],
    [0, 0, 1, 3],
  ].map((sizes) =>
    generatedFeeds(
      bytes,
      () => pick(...sizes),
      () => random() * 6 - 3,
    ),
  );
  return { name: pieces.map(({ name }) => name).join(", "), text, bytes, feeds, pick };
}
