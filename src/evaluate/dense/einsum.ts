import { scalarOf, type Tensor, zeros } from "../../tensor/tensor.ts";
import { type Call, invalid, type KernelTable } from "../kernel.ts";
import { stridesOf } from "../loops/strides.ts";
import { offsetTable, startingAt } from "./matrix.ts";
import { multiply } from "./product.ts";

/** A letter, or for an axis under the ellipsis its distance from the ellipsis' end. */
type Label = string | number;

interface Term {
  readonly tensor: Tensor;
  readonly labels: readonly Label[];
}

type Extents = ReadonlyMap<Label, number>;

function labelsOf(subscripts: string, ellipsisRank: number): Label[] {
  if (!/^[a-z]*(\.\.\.[a-z]*)?$/i.test(subscripts)) invalid(`${JSON.stringify(subscripts)} is not an Einsum term`);
  const [before, after] = subscripts.split("...");
  if (after === undefined) return [...before];
  return [...before, ...Array.from({ length: ellipsisRank }, (_, i) => ellipsisRank - 1 - i), ...after];
}

function termOf(subscripts: string, tensor: Tensor): Term {
  const labels = labelsOf(subscripts, tensor.shape.length - subscripts.replace("...", "").length);
  if (labels.length !== tensor.shape.length) invalid(`the term ${subscripts} does not fit shape [${tensor.shape}]`);
  return { tensor, labels };
}

function extentsOfLabels(terms: readonly Term[]): Extents {
  const extents = new Map<Label, number>();
  for (const { tensor, labels } of terms) {
    for (const [axis, label] of labels.entries()) {
      const known = extents.get(label) ?? 1;
      const extent = tensor.shape[axis];
      if (known === 1) extents.set(label, extent);
      else if (extent !== 1 && extent !== known) invalid(`one Einsum axis has the extents ${known} and ${extent}`);
    }
  }
  return extents;
}

/** Without an arrow, the output has the ellipsis and then the letters that occur once, in ASCII order. */
function outputLabels(subscripts: string | undefined, terms: readonly Term[], extents: Extents): Label[] {
  const all = terms.flatMap((term) => term.labels);
  const single = all.filter((label) => typeof label === "string" && all.indexOf(label) === all.lastIndexOf(label));
  const ellipsisRank = [...extents.keys()].filter((label) => typeof label === "number").length;
  const labels = labelsOf(subscripts ?? `...${single.sort().join("")}`, ellipsisRank);
  if (labels.some((label, i) => !extents.has(label) || labels.indexOf(label) !== i)) {
    invalid(`the output term ${subscripts} repeats a letter, or has one that no input has`);
  }
  return labels;
}

/** Multiplies two terms and sums over every label that is in none of the three groups, which the result has in order. */
function contract(a: Term, b: Term, groups: readonly (readonly Label[])[], extents: Extents): Term {
  const [batch, rows, columns] = groups;
  const labels = groups.flat();
  const summed = [...new Set([...a.labels, ...b.labels])].filter((label) => !labels.includes(label));
  const shapeOf = (group: readonly Label[]): number[] => group.map((label) => extents.get(label) ?? 1);
  const offsets = (term: Term, group: readonly Label[]): Int32Array => {
    const { shape } = term.tensor;
    // A repeated label walks the diagonal, and an extent of 1 is broadcast.
    const strideOf = (label: Label): number =>
      stridesOf(shape).reduce(
        (sum, step, axis) => (term.labels[axis] === label && shape[axis] > 1 ? sum + step : sum),
        0,
      );
    return offsetTable(shapeOf(group), group.map(strideOf));
  };
  const tensor = zeros(a.tensor.type, shapeOf(labels));
  const left = { data: a.tensor.data, start: 0, rows: offsets(a, rows), columns: offsets(a, summed) };
  const right = { data: b.tensor.data, start: 0, rows: offsets(b, summed), columns: offsets(b, columns) };
  const startsOfB = offsets(b, batch);
  for (const [i, start] of offsets(a, batch).entries()) {
    const position = i * left.rows.length * right.columns.length;
    multiply(startingAt(left, start), startingAt(right, startsOfB[i]), tensor.data, position);
  }
  return { tensor, labels };
}

function einsum(call: Call): Tensor {
  const [inputs, output, ...rest] = call.node.string("equation").replaceAll(" ", "").split("->");
  const subscripts = inputs.split(",");
  if (rest.length > 0 || subscripts.length !== call.inputs.length) {
    invalid(`the Einsum equation must have ${call.inputs.length} terms and at most one arrow`);
  }
  const terms = subscripts.map((text, i) => termOf(text, call.tensor(i)));
  const extents = extentsOfLabels(terms);
  const wanted = outputLabels(output, terms, extents);

  const product = terms.reduce((a, b, index) => {
    const needed = [...new Set([...wanted, ...terms.slice(index + 1).flatMap((term) => term.labels)])];
    const group = (inA: boolean, inB: boolean): Label[] =>
      needed.filter((label) => a.labels.includes(label) === inA && b.labels.includes(label) === inB);
    return contract(a, b, [group(true, true), group(true, false), group(false, true)], extents);
  });
  // A product with 1 sums what is left to sum, and puts the axes in order.
  const one = { tensor: scalarOf(product.tensor.type, 1), labels: [] };
  return contract(one, product, [[], [], wanted], extents).tensor;
}

export const einsumKernels: KernelTable = { Einsum: einsum };
