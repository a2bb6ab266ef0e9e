import type { Node } from "../../graph/node.ts";
import { gateActivationsOf } from "../../operators/recurrent.ts";
import { invalid } from "../kernel.ts";
import { sigmoid, softplus } from "../kernels/special-functions.ts";
import { choose } from "./operands.ts";

export type Activation = (x: number) => number;

const FUNCTIONS: Readonly<Record<string, (x: number, alpha: number, beta: number) => number>> = {
  relu: (x) => Math.max(x, 0),
  tanh: Math.tanh,
  sigmoid,
  affine: (x, alpha, beta) => alpha * x + beta,
  leakyrelu: (x, alpha) => (x < 0 ? alpha * x : x),
  thresholdedrelu: (x, alpha) => (x > alpha ? x : 0),
  scaledtanh: (x, alpha, beta) => alpha * Math.tanh(beta * x),
  hardsigmoid: (x, alpha, beta) => Math.min(Math.max(alpha * x + beta, 0), 1),
  elu: (x, alpha) => (x < 0 ? alpha * Math.expm1(x) : x),
  softsign: (x) => x / (1 + Math.abs(x)),
  softplus,
};

/** The activations of each direction. */
export function activationsOf(node: Node, defaults: readonly string[], directions: number): Activation[][] {
  const listed = gateActivationsOf(node, defaults);
  const needed = directions * defaults.length;
  if (listed.length < needed) invalid(`activations must name ${needed} functions, not ${listed.length}`);
  const activations = listed.slice(0, needed).map(({ name, alpha = 0, beta = 0 }): Activation => {
    const apply = choose("the activation", name, FUNCTIONS);
    return (x) => apply(x, alpha, beta);
  });
  return [activations.slice(0, defaults.length), activations.slice(defaults.length)];
}
