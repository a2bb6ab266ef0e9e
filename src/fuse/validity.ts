import type { Facts } from "../graph/facts.ts";
import type { Node, Ports } from "../graph/node.ts";
import { trimmedPorts } from "../graph/node.ts";
import { typeGroupsOf, typeNamesOf } from "../graph/type-groups.ts";
import type { Value } from "../graph/value.ts";
import type { Inference } from "../infer/inference.ts";
import { type Parameter, parameterAt } from "../schema/signature.ts";
import { fromFront } from "../tensor/indices.ts";
import { sameDim, sameDims, shapesClash, typeText } from "../tensor/value-type.ts";
import type { Candidate } from "./native.ts";
import type { Region } from "./region.ts";
import { broadcastsInto } from "./view/dims.ts";

// Why a native node may not stand where its body does. Each function gives the reason, or undefined if there is none.

/** Whether the nodes that read a value of unknown type admit no type that the parameter lacks. */
function isImplied(value: Value, parameter: Parameter, region: Region): boolean {
  return region.nodes.some((node) =>
    node.inputs.some((input, i) => {
      const types = input === value ? parameterAt(node.signature?.inputs ?? [], i)?.types : undefined;
      return types !== undefined && [...types].every((type) => parameter.types.has(type));
    }),
  );
}

function typeFault({ node, proposal }: Candidate, region: Region, facts: Facts): string | undefined {
  const { knownSignature: signature, opset, inputs } = node;
  const outputs = proposal.finish ? [] : proposal.outputs;
  const count = (ports: Ports): number => trimmedPorts(ports).length;
  if (!signature || count(inputs) > signature.maxInputs || count(outputs) > signature.maxOutputs)
    return `it has fewer inputs or outputs at opset ${opset}`;
  for (const group of typeGroupsOf({ inputs, outputs }, signature)) {
    const { parameter } = group;
    const names = typeNamesOf({ ...group, inputs: [...group.inputs, ...group.outputs] }, facts);
    const lacked = names.find((name) => !parameter.types.has(name));
    if (lacked) return `its ${parameter.name} cannot be ${lacked} at opset ${opset}`;
    if (names.length > 1) return `it cannot mix ${names.join(" and ")}`;
    if (node.signature && names.length === 0 && group.inputs.some((value) => !isImplied(value, parameter, region)))
      return `the type of its ${parameter.name} is unknown`;
  }
  return undefined;
}

type Fit = (node: Node, operand: Value, facts: Facts) => boolean;

const spreadsOverData: Fit = (node, operand, facts) => broadcastsInto(facts.shape(operand), facts.shape(node.input(0)));

/** The standard lets a scale vary along the other axes too, but runtimes do not, and a residual is no bias. */
const spreadsOverNormalizedAxes: Fit = (node, operand, facts) => {
  const shape = facts.shape(node.input(0));
  return broadcastsInto(
    facts.shape(operand),
    shape?.map((dim, axis) => (axis < fromFront(node.int("axis"), shape.length) ? 1 : dim)),
  );
};

const isScalar: Fit = (_, operand, facts) => facts.shape(operand)?.length === 0;

const isPerChannel: Fit = (node, operand, facts) =>
  facts.shape(operand)?.length === 1 && sameDim(facts.shape(operand)?.[0], facts.shape(node.input(0))?.[1]);

/** What an operator asks of the shapes of its further inputs, where its body would take any that broadcast. */
const FITS: Readonly<Record<string, Fit | undefined>> = {
  Clip: isScalar,
  GroupNormalization: isPerChannel,
  LayerNormalization: spreadsOverNormalizedAxes,
  PRelu: spreadsOverData,
  RMSNormalization: spreadsOverNormalizedAxes,
  SwiGLU: (node, operand, facts) => sameDims(facts.shape(operand), facts.shape(node.input(0))),
  Range: (node, operand, facts) => isScalar(node, operand, facts) && isScalar(node, node.input(0), facts),
};

function operandFault(node: Node, facts: Facts): string | undefined {
  const fits = FITS[node.id];
  const index = node.inputs.findIndex((operand, i) => i > 0 && operand && fits && !fits(node, operand, facts));
  if (index < 0) return undefined;
  const [data, operand] = [0, index].map((i) => typeText(facts.type(node.input(i))));
  return `a ${node.signature?.inputs[index].name} of ${operand} does not fit data of ${data}`;
}

function resultFault({ fragment, proposal }: Candidate, facts: Facts): string | undefined {
  for (const [i, old] of proposal.outputs.entries()) {
    const result = fragment.outputs[i];
    if (!old || !result) continue;
    const [before, after] = [facts.element(old), facts.element(result)];
    if ((before && after && before !== after) || shapesClash(facts.shape(old), facts.shape(result))) {
      return `it would yield ${typeText(facts.type(result))}, not ${typeText(facts.type(old))}`;
    }
  }
  return undefined;
}

export function invalidityOf(candidate: Candidate, region: Region, facts: Inference): string | undefined {
  return (
    typeFault(candidate, region, facts) ??
    operandFault(candidate.node, facts) ??
    resultFault(candidate, facts) ??
    candidate.fragment.nodes.flatMap((node) => facts.contradictions(node))[0]?.message
  );
}
