import type { FunctionOperator, OperatorBody } from "../api/ops.ts";
import { counted, type Style, table } from "./style.ts";

export const qualifiedName = ({ domain, name }: FunctionOperator): string => (domain ? `${domain}.${name}` : name);

export const bodyKind = ({ correction }: FunctionOperator): string =>
  !correction ? "documented" : correction.isAlways ? "corrected" : "corrected where needed";

export function operatorsText(operators: readonly FunctionOperator[], style: Style): string {
  const [header, ...rows] = table(
    [
      ["Operator", "Versions", "Expanded", "Body"],
      ...operators.map((operator) => [
        qualifiedName(operator),
        operator.versions.join(", "),
        operator.isBuildingBlock ? "on request" : "by default",
        bodyKind(operator),
      ]),
    ],
    "",
  );
  const footer = `${counted(operators.length, "function operator")}. \`onnx-fn ops NAME\` shows a body.`;
  return [style.bold(header), ...rows, "", footer].join("\n");
}

/** The comments are part of ONNX text syntax, so the whole parses as a graph. */
export function operatorBodyText({ node, opset, correction, isCorrected, text }: OperatorBody, style: Style): string {
  const comments = [
    node,
    `The ${isCorrected ? "corrected" : "documented"} body at opset ${opset}.`,
    ...(correction
      ? [`${correction.isAlways ? "The" : "For some nodes the"} documented body ${correction.reason}.`]
      : []),
  ];
  return [...comments.map((comment) => style.dim(`# ${comment}`)), text].join("\n");
}
