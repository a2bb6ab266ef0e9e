import type { Fragment } from "../graph/builder.ts";
import type { Facts } from "../graph/facts.ts";
import type { Node } from "../graph/node.ts";
import { float32Text } from "../graph/text.ts";
import { traitsOf } from "../operators/traits.ts";
import { isFloat } from "../tensor/element-type.ts";
import type { Region } from "./region.ts";
import { type Amount, raised, sameAmount, storedAmount } from "./view/amount.ts";
import { broadcastsInto } from "./view/dims.ts";
import { constantOf, PRODUCTS, SUMS, standardName, uniformNumber } from "./view/operators.ts";
import { reducedAxes } from "./view/settings.ts";

/** The magnitudes of the plain numbers and float attributes that nodes compute with. */
function amountsIn(nodes: readonly Node[], facts: Facts): Amount[] {
  return nodes.flatMap((node) => {
    const attributes = node.attributes.flatMap(({ kind, value }) => (kind === "float" ? [value] : []));
    const amounts = attributes.map((value) => storedAmount(Math.abs(value), "float32"));
    if (node.outputs.some((output) => output && constantOf(output, facts))) return [];
    for (const input of node.inputs) {
      const tensor = input && constantOf(input, facts);
      const number = uniformNumber(tensor);
      if (tensor && number !== undefined && isFloat(tensor.type))
        amounts.push(storedAmount(Math.abs(number), tensor.type));
    }
    return amounts;
  });
}

const numberText = ({ value }: Amount): string => float32Text(value).replace(/\.0$/, "");

function wrongConstant(forms: readonly Fragment[], region: Region, facts: Facts): string | undefined {
  const expected = forms
    .flatMap(({ nodes }) => amountsIn(nodes, facts))
    .flatMap((amount) => (amount.value === 0 ? [amount] : [amount, raised(amount, -1)]));
  const isExpected = (amount: Amount): boolean => expected.some((other) => sameAmount(amount, other));
  const odd = amountsIn(region.nodes, facts).find((amount) => !isExpected(amount));
  if (!odd) return undefined;
  const distance = ({ value }: Amount): number => Math.abs(value - odd.value);
  const nearest = expected.toSorted((a, b) => distance(a) - distance(b)).at(0);
  const isNear = nearest !== undefined && distance(nearest) <= nearest.value / 2;
  return isNear ? `the constant is ${numberText(odd)}, not ${numberText(nearest)}` : undefined;
}

function wideningConstant(region: Region, facts: Facts): string | undefined {
  for (const node of region.nodes) {
    if (![...SUMS, ...PRODUCTS].includes(standardName(node))) continue;
    const constant = node.inputs.find((input) => input && region.constants.includes(input));
    const shape = constant && facts.shape(constant);
    const other = node.inputs.find((input) => input !== constant);
    if (other && shape && !broadcastsInto(shape, facts.shape(other)))
      return `a constant of shape [${shape}] may change the shape of the result`;
  }
  return undefined;
}

function wrongAxes(forms: readonly Fragment[], region: Region, facts: Facts): string | undefined {
  const axesIn = (nodes: readonly Node[]): string[] =>
    nodes.flatMap((node) => (traitsOf(node).reducing ? [`[${reducedAxes(node, facts) ?? "?"}]`] : []));
  const expected = forms.map(({ nodes }) => axesIn(nodes));
  const odd = axesIn(region.nodes).find((axes) => !expected.flat().includes(axes));
  const usual = expected.findLast((axes) => axes.length > 0)?.[0];
  return odd && usual && `the reduction is over axes ${odd}, not ${usual}`;
}

/** What sets the nodes apart from every form of the operator, if it can be named. */
export function differenceOf(forms: readonly Fragment[], region: Region, facts: Facts): string | undefined {
  return wideningConstant(region, facts) ?? wrongAxes(forms, region, facts) ?? wrongConstant(forms, region, facts);
}
