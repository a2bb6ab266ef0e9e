import { add, divideDown, multiply } from "../../tensor/dimension.ts";
import { type Dim, type Dims, differ } from "../../tensor/value-type.ts";
import { reject, requireMultiple } from "../contradiction.ts";
import type { ShapeRules, Site } from "../site.ts";

function headCount(site: Site, name: string): number {
  const count = site.node.int(name, 0);
  return count > 0 ? count : reject("invalid-argument", `needs a positive ${name} for inputs of rank 3`);
}

/** An input of Attention as batch, heads, sequence and head size. At rank 3, the heads are packed in the last axis. */
function byHead(site: Site, index: number, heads: string): Dims {
  const shape = site.ranked(index, 3, 4);
  if (shape?.length !== 3) return site.exactly(index, 4);
  const count = headCount(site, heads);
  return [shape[0], count, shape[1], divideDown(shape[2], count)];
}

/** Version 25 made these rules of the standard's text part of its checker. */
function requireConsistentOptions(site: Site): void {
  const { node } = site;
  const [, presentKey, presentValue] = node.outputs;
  for (const name of ["left_window_size", "right_window_size"])
    if (node.int(name, -1) < -1) reject("invalid-argument", `needs a ${name} of -1 or more`);
  if (site.has(4) !== site.has(5) || !presentKey !== !presentValue)
    reject("invalid-argument", "needs the keys and the values of a cache together");
  if (site.has(6) && (site.has(4) || presentKey))
    reject("invalid-argument", "takes nonpad_kv_seqlen or a cache, not both");
  if (site.shape(0)?.length === 4 && (node.attribute("q_num_heads") || node.attribute("kv_num_heads")))
    reject("invalid-argument", "takes q_num_heads and kv_num_heads only for inputs of rank 3");
}

function attention(site: Site): Dims | undefined {
  const [batch, heads, length] = byHead(site, 0, "q_num_heads");
  const key = byHead(site, 1, "kv_num_heads");
  const value = byHead(site, 2, "kv_num_heads");
  const [pastKey] = [4, 5].map((index) => site.exactly(index, 4));
  if (site.since >= 25) site.check(() => requireConsistentOptions(site));
  const total = site.has(4) ? add(pastKey[2], key[2]) : key[2];
  site.setOutputShape(1, key.with(2, total));
  site.setOutputShape(2, value.with(2, total));
  site.setOutputShape(3, [batch, heads, length, total]);
  if (site.shape(0)?.length === 3) return [batch, length, multiply(heads, value[3])];
  return site.shape(0)?.with(3, value[3]);
}

function flexAttention(site: Site): Dims {
  const query = site.exactly(0, 4);
  const [, heads, length] = site.fitting(1, [query[0], undefined, undefined, query[3]]);
  requireMultiple(query[1], heads, "its query heads");
  return query.with(3, site.fitting(2, [query[0], heads, length, undefined])[3]);
}

function linearAttention(site: Site): Dims {
  const [batch, length] = site.exactly(0, 3);
  const [queryHeads, heads] = [headCount(site, "q_num_heads"), headCount(site, "kv_num_heads")];
  requireMultiple(queryHeads, heads, "q_num_heads");
  const widthOf = (index: number): Dim => site.fitting(index, [batch, length, undefined])[2];
  const [, keySize, valueSize] = [queryHeads, heads, heads].map((count, index) => {
    requireMultiple(widthOf(index), count, `the last size of its input ${site.inputName(index)}`);
    return divideDown(widthOf(index), count);
  });
  site.setOutputShape(1, site.fitting(3, [batch, heads, keySize, valueSize]));
  const rule = site.word("update_rule", ["linear", "gated", "delta", "gated_delta"]);
  const gates = [
    { index: 4, isUsed: rule.includes("gated"), widths: [heads, widthOf(1)] },
    { index: 5, isUsed: rule.includes("delta"), widths: [1, heads] },
  ];
  for (const { index, isUsed, widths } of gates) {
    const name = site.inputName(index);
    if (site.has(index) !== isUsed)
      reject("invalid-argument", `${isUsed ? "needs its" : "takes no"} input ${name} with update_rule "${rule}"`);
    if (widths.every((width) => differ(width, widthOf(index))))
      reject("shape-mismatch", `needs a last size of ${widths.join(" or ")} for its input ${name}`);
  }
  return [batch, length, multiply(valueSize, queryHeads)];
}

function rotaryEmbedding(site: Site): Dims | undefined {
  const shape = site.ranked(0, 3, 4);
  if (shape?.length === 3) headCount(site, "num_heads");
  return shape;
}

export const attentionRules = (): ShapeRules => ({
  Attention: attention,
  LinearAttention: linearAttention,
  RotaryEmbedding: rotaryEmbedding,
  "ai.onnx.preview.FlexAttention": flexAttention,
});
