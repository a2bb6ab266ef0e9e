import type { Node } from "../../graph/node.ts";
import { traitsOf } from "../../operators/traits.ts";

/** Whether each element of the result depends on the elements at the same place alone. */
export const isElementWise = (node: Node): boolean => traitsOf(node).elementWise === true && !node.attribute("axis");

/** Whether the node may draw random numbers. Dropout does when it is told to train. */
export const isRandom = (node: Node): boolean =>
  traitsOf(node).random ?? (node.is("Dropout") && (node.inputs.length > 2 || node.get("int", "is_test") === 0));

/** Their float vectors are scales and regions, and no data. */
export const isResize = (node: Node): boolean => traitsOf(node).floatParameters === true;

export const isCommutative = (node: Node): boolean => traitsOf(node).commutative === true;

/** Whether the axes after the first are heads, channels or the sides of an image. */
export const hasFeatureAxes = (node: Node): boolean =>
  traitsOf(node).featureAxes ?? traitsOf(node).channelsFirst ?? false;
