// The one definition of the format. It gives the types, the validation and profiles/profile.schema.json.
// Schemas are built inside functions, so that only a call that reads a user's profile pays for them.
import * as v from "valibot";

/** Parts that occur in several places are one object, which the JSON Schema then defines once. */
function shared<Schema>(build: () => Schema): () => Schema {
  let schema: Schema | undefined;
  return () => {
    schema ??= build();
    return schema;
  };
}

const text = () => v.pipe(v.string("a string"), v.nonEmpty("a string"));
const flag = () => v.boolean("true or false");
const list = <Item extends v.GenericSchema>(item: Item) => v.array(item, "a list");
const record = <Entry extends v.GenericSchema>(entry: Entry) => v.record(v.string(), entry, "an object");
/** An unknown field is refused, since a misspelled limit would pass every model. */
const fields = <Entries extends v.ObjectEntries>(entries: Entries) => v.strictObject(entries, "an object");
/** A field that may be absent or null. */
const field = <Schema extends v.GenericSchema>(schema: Schema, description: string) =>
  v.nullish(v.pipe(schema, v.description(description)));

function wholeNumber(least: number) {
  const wanted = `a whole number from ${least}`;
  return v.pipe(v.number(wanted), v.safeInteger(wanted), v.minValue(least, wanted));
}

const range = (least: number) => fields({ min: v.nullish(wholeNumber(least)), max: v.nullish(wholeNumber(least)) });
const release = () => v.pipe(v.string('a release such as "1.17"'), v.regex(/^\d+\.\d+$/, 'a release such as "1.17"'));
const setting = () => v.union([v.number(), v.string()], "a number or a string");
const settings = () => list(v.union([v.number(), v.string(), list(setting())], "a number, a string or a list"));
const operatorNames = () => v.union([text(), list(text())], "a name or a list of names");

const entryTests = () => ({
  values: field(settings(), "The values of each entry. A list among them is compared with all entries together."),
  min: field(v.number("a number"), "The least value of each entry."),
  max: field(v.number("a number"), "The greatest value of each entry."),
  length: field(range(0), "The number of entries."),
});

export const attributeTestSchema = shared(() => {
  const stated = field(flag(), "Whether the node writes the attribute.");
  const contains = field(text(), "A part of its text.");
  return v.union([settings(), fields({ ...entryTests(), stated, contains })], "a list of values or an object");
});

const attributeTests = () =>
  field(record(attributeTestSchema()), "By attribute. An attribute that is left out has its default.");

const ownValueTests = () =>
  fields({
    present: field(flag(), "Whether the node has this input or output."),
    constant: field(flag(), "Whether it is stored, or computed from stored values and fixed shapes."),
    stored: field(flag(), "Whether it is an initializer or the output of a Constant."),
    shared: field(flag(), "Whether nodes read it more than once."),
    types: field(list(text()), "Its types."),
    rank: field(range(0), "Its number of axes."),
    sizes: field(v.record(v.pipe(v.string(), v.regex(/^-?\d+$/, "an axis")), range(0), "an object"), "By axis."),
    fixedShape: field(flag(), "Whether all of its sizes are known."),
    ...entryTests(),
  });

const ownNeighbourTests = () => fields({ operator: operatorNames(), attributes: attributeTests() });

// These two contain each other, so their types cannot be inferred.
export interface ValueTestInput extends v.InferInput<ReturnType<typeof ownValueTests>> {
  producer?: NeighbourTestInput | null;
  reader?: NeighbourTestInput | null;
}

export interface NeighbourTestInput extends v.InferInput<ReturnType<typeof ownNeighbourTests>> {
  inputs?: Record<string, ValueTestInput> | null;
  outputs?: Record<string, ValueTestInput> | null;
}

const portTests = () => field(record(v.lazy(valueTestSchema)), 'By name, by position from "0", or "*".');

export const valueTestSchema: () => v.GenericSchema<ValueTestInput> = shared(() => {
  const neighbour = () => fields({ ...ownNeighbourTests().entries, inputs: portTests(), outputs: portTests() });
  return fields({
    ...ownValueTests().entries,
    producer: field(neighbour(), "The node that computes it."),
    reader: field(neighbour(), "A node that reads it."),
  });
});

export const nodeTestSchema = shared(() =>
  fields({
    opset: field(range(1), "The opset of the node's domain."),
    attributes: attributeTests(),
    inputs: portTests(),
    outputs: portTests(),
    inputCount: field(range(0), "The number of its inputs, with those that have an empty name."),
    sameRanks: field(flag(), "Whether its inputs have one rank. For If, the outputs of its branches."),
    sameShapes: field(flag(), "Whether its inputs have one shape. For If, the outputs of its branches."),
  }),
);

export const limitSchema = () =>
  fields({
    operator: v.pipe(operatorNames(), v.description('Such as "Conv", "com.microsoft.Gelu", or "*" for all.')),
    when: field(nodeTestSchema(), "The nodes that the limit is about. Without it, all nodes of the operator."),
    needs: field(nodeTestSchema(), "What those nodes must satisfy. Without it, each of them breaks the limit."),
    effect: field(
      v.picklist(
        ["refused", "crash", "wrong", "risky", "unreliable"],
        '"refused", "crash", "wrong", "risky" or "unreliable"',
      ),
      "What happens to a node that breaks it. A risky or unreliable node is never fused, and passes check. Only a risky one is rewritten.",
    ),
    releases: field(fields({ from: v.nullish(release()), to: v.nullish(release()) }), "The releases that have it."),
    note: field(text(), "The evidence or the reason, for display."),
  });

export const supportSchema = shared(() =>
  fields({
    from: field(wholeNumber(1), "The first opset."),
    to: field(wholeNumber(1), "The last opset."),
    types: field(list(text()), "Of the first input, such as float or seq(int64)."),
    constraints: field(record(list(text())), "Types by the type variable of the operator's signature."),
  }),
);

export function sourceSchema() {
  const part = v.nullish(text());
  return fields({ repository: part, path: part, commit: part, date: field(text(), "As YYYY-MM-DD.") });
}

/** The fields that may change from release to release. */
const releaseFields = () => ({
  version: field(text(), "The version that the operators were taken from."),
  source: field(sourceSchema(), "Where the facts come from."),
  opset: field(range(1), "The opsets of the default domain."),
  domains: field(record(wholeNumber(1)), "The highest version of other domains."),
  irVersion: field(wholeNumber(1), "The highest IR version."),
  inlinesFunctions: field(flag(), "It inlines local functions and the function operators that it lacks."),
  inlinesLocalFunctions: field(flag(), "Takes the place of inlinesFunctions for local functions."),
  inlinedOpsets: field(record(list(wholeNumber(1))), "Narrows that to these operators, each at these opsets."),
  fixedShapes: field(flag(), "It needs every size of the model's inputs to be fixed."),
  needsSimplify: field(flag(), "`expand --target` simplifies the model for it."),
  externalData: field(flag(), "False if it cannot read weights from another file."),
  operators: field(
    v.union([list(text()), record(record(list(supportSchema())))], "a list or an object"),
    'Names, where "*" is every standard operator; or ranges by domain and operator, where none removes it.',
  ),
});

export const profileSchema = () =>
  fields({
    $schema: v.nullish(text()),
    name: text(),
    title: field(text(), "The runtime's name, for display."),
    extends: field(text(), "The built-in target or the profile file that this one changes."),
    ...releaseFields(),
    confirmed: field(flag(), "The facts were measured on the runtime itself."),
    loadsOlderOpsets: field(flag(), "An opset below the lowest is only a warning."),
    fallback: field(text(), "The built-in target that runs, on the CPU, what this one lacks."),
    computesAs: field(record(text()), "Element types that it converts where an operator lacks them."),
    typesAreIndicative: field(flag(), "A type that only other operators list is a warning."),
    attributes: field(
      record(record(list(setting()))),
      "By operator and attribute: the only values that may be written.",
    ),
    limits: field(list(limitSchema()), "The nodes of listed operators that it refuses or gets wrong."),
    releases: field(
      v.record(release(), fields(releaseFields()), "an object"),
      "What differs in other releases. Operators are changes to the listed release that is next towards `version`.",
    ),
  });
