import { reject } from "./bad-profile.ts";
import type { TargetProfile } from "./profile.ts";
import { exactOperator } from "./profile-names.ts";

/** A profile from operator names, one a line or between commas. A comment starts with `#` or `//`. */
export function profileOfList(name: string, text: string): TargetProfile {
  const operators = text.split(/\r\n?|\n/).flatMap((line, i) => {
    // A bullet is dropped, so that the star of a pasted list does not stand for every operator.
    const words = line.replace(/(#|\/\/).*|^\s*[-*•]\s+(?=\w)/g, "").match(/[^\s,;"'`]+/g) ?? [];
    return words.map((word) => exactOperator(word, `line ${i + 1}`));
  });
  if (operators.length === 0) reject("the list", "names no operator", "write one name a line, such as Conv");
  return { name, operators };
}
