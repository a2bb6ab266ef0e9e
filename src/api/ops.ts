import { OnnxFnError } from "../diagnostics/error.ts";
import { didYouMean } from "../diagnostics/suggest.ts";
import { Primitives } from "../graph/primitives.ts";
import { nodeText } from "../graph/text.ts";
import { Inference } from "../infer/inference.ts";
import { bodyText } from "../lowerings/functions/body-text.ts";
import { correctionFor, type Definition } from "../lowerings/functions/definition.ts";
import { exampleNode } from "../lowerings/functions/example.ts";
import { DEFINITIONS } from "../lowerings/functions/index.ts";
import { traitsOf } from "../operators/traits.ts";
import { FUNCTION_OPERATORS, LATEST_OPSET, opIdOf, versionsOf } from "../schema/signature.ts";

export interface FunctionOperator {
  readonly name: string;
  /** Empty for the default domain. */
  readonly domain: string;
  /** The opsets of its domain that define a version of it. */
  readonly versions: readonly number[];
  /** `expand` leaves it alone unless it is asked for. */
  readonly isBuildingBlock: boolean;
  /** Absent if the documented body is always used. */
  readonly correction?: {
    /** What is wrong with the documented body. */
    readonly reason: string;
    /** Every node gets the corrected body, not just those that the fault touches. */
    readonly isAlways: boolean;
  };
}

export interface OperatorBodyOptions {
  /** The opset of the default domain; the newest if absent. */
  readonly opset?: number;
  /** The documented body, even where it is wrong. */
  readonly literal?: boolean;
}

export interface OperatorBody extends FunctionOperator {
  readonly opset: number;
  /** The typical node that the body is for, in ONNX text syntax. */
  readonly node: string;
  readonly isCorrected: boolean;
  /** A graph in ONNX text syntax. */
  readonly text: string;
}

function describe({ opType, domain = "", corrected }: Definition): FunctionOperator {
  return {
    name: opType,
    domain,
    versions: versionsOf(opType, domain).map(({ since }) => since),
    isBuildingBlock: traitsOf(opIdOf(domain, opType)).buildingBlock === true,
    correction: corrected && { reason: corrected.reason, isAlways: !corrected.applies },
  };
}

function checkOpset(opset: number): void {
  if (!Number.isInteger(opset) || opset < 1 || opset > LATEST_OPSET) {
    throw new OnnxFnError("usage", "bad-input", `the opset must be from 1 to ${LATEST_OPSET}, not ${opset}`);
  }
}

/** The function operators that an opset has, in alphabetical order; all of them by default. */
export function functionOperators({ opset = LATEST_OPSET }: { readonly opset?: number } = {}): FunctionOperator[] {
  checkOpset(opset);
  return DEFINITIONS.map(describe).filter(({ versions }) => versions[0] <= opset);
}

function definitionNamed(name: string): Definition {
  const definition = DEFINITIONS.find(({ opType }) => opType.toLowerCase() === name.toLowerCase());
  if (definition) return definition;
  throw new OnnxFnError("unknown-name", "bad-input", `${name} is not a function operator`, {
    help: didYouMean(name, FUNCTION_OPERATORS) ?? "`onnx-fn ops` lists them",
  });
}

/** What `expand` writes for a typical float32 node of an operator, whose name may be in any letter case. */
export function operatorBody(name: string, { opset = LATEST_OPSET, literal }: OperatorBodyOptions = {}): OperatorBody {
  const definition = definitionNamed(name);
  const operator = describe(definition);
  const [first] = operator.versions;
  checkOpset(opset);
  if (opset < first) {
    throw new OnnxFnError("operator-too-new", "refused", `opset ${opset} has no ${operator.name}`, {
      help: `it exists from opset ${first}; \`expand --opset ${opset}\` lowers its body from there`,
    });
  }
  const node = exampleNode(definition, operator.domain ? Math.max(...operator.versions) : opset);
  const facts = new Inference();
  const correction = literal ? undefined : correctionFor(definition, new Primitives(opset, facts), node);
  const text = bodyText(correction?.body ?? definition.documented, node, opset, facts);
  return { ...operator, opset, node: nodeText(node), isCorrected: correction !== undefined, text };
}
