import { type ElementType, isFloat } from "./element-type.ts";
import { rounderOf } from "./float-format.ts";

/** The shortest decimal that reads back as the same element. */
export function elementText(element: number | bigint | string, type: ElementType): string {
  if (typeof element !== "number" || !isFloat(type) || !Number.isFinite(element)) return String(element);
  const round = rounderOf(type);
  for (let digits = 1; digits < 17; digits++) {
    const shortened = Number(element.toPrecision(digits));
    if (round(shortened) === element) return String(shortened);
  }
  return String(element);
}
