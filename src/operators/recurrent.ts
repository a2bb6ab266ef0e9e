import type { Node } from "../graph/node.ts";

/** One activation of an RNN, GRU or LSTM, with the parameters that it takes. */
export interface GateActivation {
  /** In lower case. */
  readonly name: string;
  readonly alpha?: number;
  readonly beta?: number;
}

const DEFAULT_PARAMETERS: Readonly<Record<string, readonly number[] | undefined>> = {
  affine: [1, 0],
  elu: [1],
  hardsigmoid: [0.2, 0.5],
  leakyrelu: [0.01],
  scaledtanh: [1, 1],
  thresholdedrelu: [1],
};

/** The activations of all directions. Those that take an alpha or a beta use up the listed ones in order. */
export function gateActivationsOf(node: Node, defaults: readonly string[]): GateActivation[] {
  const listed = node.get("strings", "activations");
  const given = ["activation_alpha", "activation_beta"].map((name) => [...(node.get("floats", name) ?? [])]);
  return (listed?.length ? listed : [...defaults, ...defaults]).map((written) => {
    const name = written.toLowerCase();
    const parameters = Object.hasOwn(DEFAULT_PARAMETERS, name) ? DEFAULT_PARAMETERS[name] : undefined;
    const [alpha, beta] = parameters?.map((fallback, i) => given[i].shift() ?? fallback) ?? [];
    return { name, alpha, beta };
  });
}
