import {
  ANY,
  type AttributeTests,
  attributeTestOf,
  type EntryTest,
  type Limit,
  type NeighbourTest,
  type NodeTest,
  operatorsIn,
  type Range,
  type ValueTest,
} from "./profile.ts";

type Phrase = string | null | undefined | false;
type Quantifier = "an" | "every";

const EFFECTS = {
  refused: "is not supported",
  crash: "crashes",
  wrong: "is computed wrongly",
  risky: "fails on some inputs",
  unreliable: "is unreliable",
} as const;

const stated = (phrases: readonly Phrase[]): string[] => phrases.filter((phrase): phrase is string => Boolean(phrase));

const either = (flag: boolean | null | undefined, ifTrue: string, ifFalse: string): Phrase =>
  typeof flag === "boolean" && (flag ? ifTrue : ifFalse);

function rangeText({ min, max }: Range): string | undefined {
  if (typeof min !== "number") return typeof max === "number" ? `at most ${max}` : undefined;
  return typeof max !== "number" ? `at least ${min}` : min === max ? `${min}` : `${min} to ${max}`;
}

const entryPhrases = (test: EntryTest): Phrase[] => [
  test.values && `= ${test.values.map((one) => (Array.isArray(one) ? `[${one.join(", ")}]` : one)).join(" or ")}`,
  rangeText(test),
  test.length && `of length ${rangeText(test.length)}`,
];

const attributePhrases = (tests: AttributeTests | null | undefined): string[] =>
  Object.entries(tests ?? {}).map(([name, written]) => {
    const test = attributeTestOf(written);
    const phrases = [either(test.stated, "stated", "left out"), test.contains && `containing "${test.contains}"`];
    return `${name} ${stated([...phrases, ...entryPhrases(test)]).join(", ")}`;
  });

function neighbourText(test: NeighbourTest, quantifier: Quantifier): string {
  const details = nodeText(test, quantifier);
  return operatorsIn(test).join(" or ") + (details ? ` (${details})` : "");
}

function valueText(name: string, test: ValueTest, quantifier: Quantifier): string {
  const phrases = [
    either(test.present, "present", "absent"),
    either(test.constant, "constant", "not constant"),
    either(test.stored, "stored in the model", "not stored in the model"),
    either(test.shared, "shared", "not shared"),
    test.types && `of type ${test.types.join(" or ")}`,
    test.rank && `of rank ${rangeText(test.rank)}`,
    ...Object.entries(test.sizes ?? {}).map(([axis, range]) => `of size ${rangeText(range)} on axis ${axis}`),
    either(test.fixedShape, "of a fixed shape", "of a free shape"),
    ...entryPhrases(test),
    test.producer && `from ${neighbourText(test.producer, quantifier)}`,
    test.reader && `read by ${neighbourText(test.reader, quantifier)}`,
  ];
  return `${name} ${stated(phrases).join(", ")}`;
}

function nodeText(test: NodeTest, quantifier: Quantifier): string {
  const ports = (["input", "output"] as const).flatMap((side) =>
    Object.entries(test[`${side}s`] ?? {}).map(([key, valueTest]) =>
      valueText(key === ANY ? `${quantifier} ${side}` : `${side} ${key}`, valueTest, quantifier),
    ),
  );
  return stated([
    test.opset && `opset ${rangeText(test.opset)}`,
    ...attributePhrases(test.attributes),
    ...ports,
    test.inputCount && `${rangeText(test.inputCount)} inputs`,
    either(test.sameRanks, "equal ranks", "different ranks"),
    either(test.sameShapes, "equal shapes", "different shapes"),
  ]).join(" and ");
}

/** A limit in plain words, such as `MaxPool needs dilations = 1` or `Mul with input B from Erf crashes`. */
export function limitText(limit: Limit): string {
  const { when, needs, effect, note } = limit;
  const names = operatorsIn(limit).map((name) => (name === ANY ? "every operator" : name));
  const operators = names.length > 1 ? `each of ${names.join(", ")}` : names[0];
  const subject = when ? `${operators} with ${nodeText(when, "an")}` : operators;
  const outcome = EFFECTS[effect ?? "refused"];
  const otherwise = effect && effect !== "refused" ? `, or it ${outcome}` : "";
  const rule = needs ? `needs ${nodeText(needs, "every")}${otherwise}` : outcome;
  return `${subject} ${rule}${note ? ` (${note})` : ""}`;
}
