import type { Facts } from "../../graph/facts.ts";
import { storedTensorOf, type Value } from "../../graph/value.ts";
import { LARGEST_PARAMETER } from "../../operators/alike.ts";
import { isFloat } from "../../tensor/element-type.ts";
import type { StoredTensor } from "../../tensor/stored-tensor.ts";
import { sizeOf, type Tensor } from "../../tensor/tensor.ts";
import { isStatic } from "../../tensor/value-type.ts";

/** Of a constant that only one side reads, and that therefore cannot be replaced by a probe. */
const LARGEST_OWN_CONSTANT = 2 ** 22;

/** As `storedTensorOf`, and also the default of an input. */
export const storedOrDefaultOf = (value: Value): StoredTensor | undefined => value.initializer ?? storedTensorOf(value);

/** The contents of a constant that steers an operator, and that probes therefore keep. */
export function parameterOf(value: Value, facts: Facts, isScales: () => boolean): Tensor | undefined {
  const [element, shape] = [facts.element(value), facts.shape(value)];
  const size = isStatic(shape) ? sizeOf(shape) : 0;
  if (size > LARGEST_PARAMETER || (element && isFloat(element) && size > 1 && !isScales())) return undefined;
  return facts.constant(value);
}

export function constantOf(value: Value, facts: Facts, isOfAnySize = false): Tensor | undefined {
  const stored = storedTensorOf(value);
  if (stored && !isOfAnySize && sizeOf(stored.shape) > LARGEST_OWN_CONSTANT) return undefined;
  return facts.constant(value) ?? stored?.read();
}
