import type { Node } from "../../graph/node.ts";
import { invalid } from "../kernel.ts";
import { sigmoid, softplus } from "../kernels/special-functions.ts";
import { choose } from "./operands.ts";

export type Activation = (x: number) => number;

interface ActivationKind {
  /** The defaults, for the functions that take these parameters. */
  readonly alpha?: number;
  readonly beta?: number;
  apply(x: number, alpha: number, beta: number): number;
}

const KINDS: Readonly<Record<string, ActivationKind>> = {
  relu: { apply: (x) => Math.max(x, 0) },
  tanh: { apply: Math.tanh },
  sigmoid: { apply: sigmoid },
  affine: { alpha: 1, beta: 0, apply: (x, alpha, beta) => alpha * x + beta },
  leakyrelu: { alpha: 0.01, apply: (x, alpha) => (x < 0 ? alpha * x : x) },
  thresholdedrelu: { alpha: 1, apply: (x, alpha) => (x > alpha ? x : 0) },
  scaledtanh: { alpha: 1, beta: 1, apply: (x, alpha, beta) => alpha * Math.tanh(beta * x) },
  hardsigmoid: { alpha: 0.2, beta: 0.5, apply: (x, alpha, beta) => Math.min(Math.max(alpha * x + beta, 0), 1) },
  elu: { alpha: 1, apply: (x, alpha) => (x < 0 ? alpha * Math.expm1(x) : x) },
  softsign: { apply: (x) => x / (1 + Math.abs(x)) },
  softplus: { apply: softplus },
};

/** The activations of each direction. Those that take an alpha or a beta use up the listed ones in order. */
export function activationsOf(node: Node, defaults: readonly string[], directions: number): Activation[][] {
  const listed = node.get("strings", "activations");
  const names = listed?.length ? listed : [...defaults, ...defaults];
  const needed = directions * defaults.length;
  if (names.length < needed) invalid(`activations must name ${needed} functions, not ${names.length}`);
  const alphas = [...(node.get("floats", "activation_alpha") ?? [])];
  const betas = [...(node.get("floats", "activation_beta") ?? [])];
  const activations = names.slice(0, needed).map((name): Activation => {
    const kind = choose("the activation", name.toLowerCase(), KINDS);
    const alpha = kind.alpha === undefined ? 0 : (alphas.shift() ?? kind.alpha);
    const beta = kind.beta === undefined ? 0 : (betas.shift() ?? kind.beta);
    return (x) => kind.apply(x, alpha, beta);
  });
  return [activations.slice(0, defaults.length), activations.slice(defaults.length)];
}
