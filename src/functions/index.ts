import type { Definition } from "./definition.ts";
import * as normalizations from "./normalizations.ts";
import * as rectifiers from "./rectifiers.ts";
import * as reductions from "./reductions.ts";
import { gelu, mish, softplus, softsign, swish } from "./smooth-activations.ts";
import * as softmax from "./softmax.ts";
import * as thresholds from "./thresholds.ts";

export const DEFINITIONS: readonly Definition[] = [
  gelu,
  mish,
  softplus,
  softsign,
  swish,
  ...[normalizations, rectifiers, reductions, softmax, thresholds].flatMap((family) => Object.values(family)),
];

const BY_NAME = new Map(DEFINITIONS.map((definition) => [definition.opType, definition]));

export const definitionOf = (opType: string): Definition | undefined => BY_NAME.get(opType);

/** The function operators that nearly every runtime has, or that other bodies are written in. */
export const BUILDING_BLOCKS: ReadonlySet<string> = new Set([
  "CastLike",
  "Clip",
  "Elu",
  "GreaterOrEqual",
  "HardSigmoid",
  "LeakyRelu",
  "LessOrEqual",
  "LogSoftmax",
  "PRelu",
  "Range",
  "ReduceL1",
  "ReduceL2",
  "ReduceLogSum",
  "ReduceLogSumExp",
  "ReduceSumSquare",
  "Relu",
  "Softmax",
  "Softplus",
]);
