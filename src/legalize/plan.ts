import { type Operator, operatorOf } from "../graph/node.ts";
import { definitionOf } from "../lowerings/functions/index.ts";
import type { Adapter, Crossing } from "../lowerings/versions/adapter.ts";
import { adaptersOf } from "../lowerings/versions/index.ts";
import { isRetired } from "../schema/retired.ts";
import { type Parameter, type Signature, signatureOf } from "../schema/signature.ts";

/** The oldest opset that a model can be lowered to. */
export const OLDEST_OPSET = 7;

export interface Step {
  /** The opset just across the boundary. */
  readonly opset: number;
  readonly crossing: Crossing | undefined;
  /** The operator's version there. */
  readonly signature: Signature | undefined;
  /** Going down: the node's own inputs, with the types that they may have when they cross. */
  readonly limits: Signature | undefined;
}

/** The way of one operator version to the target opset, worked out once for all of its nodes. */
export interface Plan {
  readonly steps: readonly Step[];
  /** Undefined if the target lacks the operator. */
  readonly destination: Operator | undefined;
  /** The target lacks it and it has a body. */
  readonly expands: boolean;
  /** Not every node that is valid now has valid types there. */
  checksTypes: boolean;
}

const parametersOf = ({ inputs, outputs }: Signature): Parameter[] => [...inputs, ...outputs];

/** Whether `to` takes every combination of types that `from` takes. */
function admitsAllTypes(from: Signature, to: Signature): boolean {
  const [before, after] = [parametersOf(from), parametersOf(to)];
  const firstTied = (parameters: Parameter[], i: number): number =>
    parameters.findIndex(({ typeVariable }) => typeVariable === parameters[i].typeVariable);
  return (
    before.length === after.length &&
    before.every(
      ({ types }, i) =>
        firstTied(before, i) === firstTied(after, i) && [...types].every((type) => after[i].types.has(type)),
    )
  );
}

/** The version at the boundary, with only the input types that can cross it. */
function limitsOf(opType: string, { boundary, handlesTypes, carrier }: Adapter): Signature | undefined {
  const newer = signatureOf(opType, boundary);
  if (!newer || handlesTypes) return newer;
  const older = signatureOf(carrier ?? opType, boundary - 1)?.inputs ?? [];
  const inputs = newer.inputs.map((input, i) => {
    const counterpart = carrier ? (i === 0 ? older.at(-1) : undefined) : older.find(({ name }) => name === input.name);
    return { ...input, types: (counterpart ?? input).types };
  });
  return { ...newer, inputs };
}

function stepsOf(opType: string, from: number, target: number): Step[] {
  const isUp = from < target;
  const crossed = adaptersOf(opType).filter(({ boundary }) => boundary <= from !== boundary <= target);
  return (isUp ? crossed : crossed.reverse()).map((adapter) => {
    const opset = isUp ? adapter.boundary : adapter.boundary - 1;
    const signature = signatureOf(opType, opset);
    return isUp
      ? { opset, signature, crossing: adapter.up, limits: undefined }
      : { opset, signature, crossing: adapter.down, limits: limitsOf(opType, adapter) };
  });
}

export function planOf({ opType, opset }: Operator, signature: Signature, target: number): Plan {
  const destination = operatorOf(opType, target);
  if (opset === target && !(signature.deprecated && isRetired(opType)))
    return { steps: [], destination, expands: false, checksTypes: false };
  const steps = stepsOf(opType, opset, target);
  const there = destination.signature;
  const isOutOfReach = target < Math.min(opset, OLDEST_OPSET) && there !== signature;
  if (!there || there.deprecated || isOutOfReach) {
    const isAdapted = opset < target && steps.some(({ crossing, signature }) => crossing && signature?.deprecated);
    const expands = !isAdapted && definitionOf(opType) !== undefined;
    return { steps: isOutOfReach ? [] : steps, destination: undefined, expands, checksTypes: false };
  }
  return { steps, destination, expands: false, checksTypes: there !== signature && !admitsAllTypes(signature, there) };
}
