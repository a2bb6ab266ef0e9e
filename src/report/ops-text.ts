import type { OperatorLowering } from "../api/lowerings.ts";
import type { FunctionOperator, OperatorBody } from "../api/ops.ts";
import { opIdOf } from "../schema/signature.ts";
import { counted, type Style, table } from "./style.ts";

/** The cells of the table of operators, header first. */
export const overviewOf = (operators: readonly FunctionOperator[]): string[][] => [
  ["Operator", "Versions", "Expanded", "Body"],
  ...operators.map(({ name, domain, versions, isBuildingBlock, correction }) => [
    opIdOf(domain, name),
    versions.join(", "),
    isBuildingBlock ? "on request" : "by default",
    !correction ? "documented" : correction.isAlways ? "corrected" : "corrected where needed",
  ]),
];

export function operatorLines(operators: readonly FunctionOperator[], style: Style): string[] {
  const [header, ...rows] = table(overviewOf(operators), "");
  const footer = `${counted(operators.length, "function operator")}. \`onnx-fn ops NAME\` shows the ways to write these and most others.`;
  return [style.bold(header), ...rows, "", footer];
}

export const loweringText = ({ name, condition }: OperatorLowering): string =>
  condition ? `${name} (${condition})` : name;

/** As comments, so that a body after them is still ONNX text. */
export const loweringLines = (operator: string, lowerings: readonly OperatorLowering[], style: Style): string[] => [
  style.bold(`# ${operator} can be written:`),
  ...lowerings.map((lowering) => `#   ${loweringText(lowering)}`),
];

/** The comments are part of ONNX text syntax, so the whole is valid input for `--define`. */
export function operatorBodyLines(
  { domain, node, opset, correction, isCorrected, text }: OperatorBody,
  style: Style,
): string[] {
  const comments = [
    node,
    `The ${isCorrected ? "corrected" : "documented"} body at opset ${opset}.`,
    ...(correction
      ? [`${correction.isAlways ? "The" : "For some nodes the"} documented body ${correction.reason}.`]
      : []),
  ];
  return [
    ...comments.map((comment) => style.dim(`# ${comment}`)),
    `<domain: "${domain}", opset_import: ["": ${opset}]>`,
    text,
  ];
}
