// The one table of codes. SARIF logs take their rules from it, and docs/codes.md is generated from it:
// after a change here, run `npm run generate:codes`.

export interface CodeGroup {
  readonly title: string;
  /** What to do about any code of the group. A finding's own help line is more exact. */
  readonly advice: string;
  readonly meanings: Readonly<Record<string, string>>;
}

export const CODE_GROUPS = [
  {
    title: "Files and usage",
    advice:
      "Correct the path, the file or the option that the message names. A model in Git LFS must be fetched first.",
    meanings: {
      usage: "An option or argument is wrong",
      "unknown-name":
        "`--op` or `--keep` names no operator or local function that can be rewritten, or `ops` no such operator",
      "unknown-target": "No profile or release has that name",
      "unknown-dimension": "`--dim` names no dimension of an input",
      "invalid-opset": "The opset to move to is outside 7 to 28",
      "invalid-ir-version": "The IR version is outside 3 to 14",
      "bad-profile": "A target's JSON is not a profile",
      "no-models": "A folder holds no `.onnx` file, or a pattern matches none",
      "unreadable-file": "A file cannot be read",
      "unwritable-file": "A file cannot be written; nothing was changed",
      "output-is-data": "The output path is a data file of the input",
      "output-is-input":
        "An output would replace a file that the command reads, or the expected outputs beside its inputs",
      "report-overwrites": "The report's path is one of the job's other files",
      "empty-file": "The model's file is empty",
      "not-onnx": "The file is something else, such as a Git LFS pointer or a checkpoint",
      truncated: "The file ends early",
      "damaged-file": "The file starts like a model and then breaks the format",
      "damaged-tensor": "A stored tensor's data does not fit its type and shape, or a `.pb` file does not decode",
      "bad-definition": "A file given to `--define` has an error. The message has its line",
      "bad-tensor-file": "An `.npy`, `.npz` or `.pb` file is unreadable, or cannot hold an output",
      "data-missing": "A data file was not found or not given",
      "data-outside": "A data file lies outside the model's folder; with `--share-data`, outside the output's",
      "data-range": "A tensor's offset or length is no valid number",
      "data-truncated": "A data file is shorter than the model says",
      "training-data": "Training graphs have external data",
      internal: "A bug in `onnx-fn`, or a damaged installation. `ONNX_FN_DEBUG=1` shows the stack",
    },
  },
  {
    title: "Limits",
    advice: "The model is past one of the limits in docs/limits.md. The message says which part of it.",
    meanings: {
      "attribute-limit": "A node has too many attributes",
      "nesting-limit": "Subgraphs, types or sequences are nested too deeply",
      "expansion-limit": "Inlining would make too many nodes",
      "search-limit": "The search for a legal form of one node tried too many nodes",
      "unroll-limit":
        "A recurrent layer, Scan or Loop has too many steps to write out, or the model has too many of them",
      "conversion-limit": "A conversion would store too long a list",
      "loop-limit": "Too many iterations, branches and calls",
      "tensor-too-large": "A tensor is too large to evaluate",
      "model-too-large": "The model does not fit protobuf's 2 GiB",
      "too-many-calls": "Local functions are called in too many ways to check them all",
    },
  },
  {
    title: "Validity",
    advice: "The model breaks a rule of ONNX. Correct the place that the message names, or export the model again.",
    meanings: {
      "bad-ir-version": "The IR version is missing, unknown, or too old to have imports",
      "old-ir-version": "The model uses something that came with a later IR version",
      "missing-import": "A domain is used and not imported, or the model imports none",
      "duplicate-import": "A domain is imported at two versions",
      "unknown-opset":
        "An opset is newer than we know. `check` takes it for the newest, and `expand` leaves its nodes alone",
      "duplicate-metadata": "A metadata key occurs twice",
      "missing-name": "A graph, its input or output, a function, an attribute or a node's operator has no name",
      "missing-type": "An input or output of the model has no type or shape",
      "undefined-value": "A name is read and nothing defines it",
      "defined-twice": "A name is defined twice",
      "shadows-outer": "A subgraph defines a name that is already in scope",
      "out-of-order": "A node comes before one that it reads from. `expand` sorts them",
      cycle: "A node depends on its own output",
      "outer-output": "A subgraph's output is a value from outside",
      "unlisted-initializer": "Below IR 4, an initializer is not listed as an input",
      "bad-tensor": "A tensor is stored against the rules",
      "tensor-size": "A tensor holds more or less data than its shape needs",
      "unknown-operator": "The domain has no such operator",
      "custom-operator": "An operator of another domain, which is not checked",
      "experimental-operator": "An operator that left the standard",
      "deprecated-operator": "The opset has deprecated the operator",
      "input-count": "A node has too few or too many inputs",
      "output-count": "A node has too few or too many outputs",
      "missing-input": "A required input is absent",
      "missing-output": "A required output is absent, or nothing computes one that is used",
      "unknown-attribute": "This version of the operator has no such attribute",
      "missing-attribute": "A required attribute is absent",
      "duplicate-attribute": "An attribute occurs twice",
      "attribute-type": "An attribute is of the wrong kind",
      "attribute-range": "An attribute's value is outside those that the version defines, or does not fit the inputs",
      "type-not-allowed": "This version of the operator does not take the type",
      "type-mismatch": "Types that must be equal differ, in a node or among the items of a sequence",
      "declared-type": "A declared type is not the inferred one",
      "declared-shape": "A declared shape is not the inferred one",
      "shape-mismatch": "Shapes cannot be broadcast, multiplied, joined or split",
      "reshape-size": "A Reshape changes the number of elements",
      "wrong-rank": "An input has a rank that the operator does not take",
      "invalid-axis": "An axis is out of range, or named twice",
      "invalid-argument": "Pads, steps, strides, a count or another argument are impossible",
      "subgraph-mismatch": "A subgraph's inputs or outputs do not fit its node",
      "duplicate-function": "A local function is defined twice",
      "recursive-function": "A local function calls itself",
      "function-opset": "A function's import selects another operator version than the model's",
      "bad-reference": "An attribute refers to one that its function does not declare",
    },
  },
  {
    title: "Opsets and IR versions",
    advice: "`onnx-fn expand MODEL --opset N` moves a model to another opset, or says what stands in the way.",
    meanings: {
      "opset-too-new": "The model's opset is above the allowed one, or above all that we know",
      "opset-too-old": "The model's opset is below the allowed one, or a node would have to go below 7",
      "operator-too-new": "The opset lacks the operator, and it has no exact form in older ones",
      "feature-too-new": "An attribute or mode has no form at the older opset",
      "feature-removed": "An attribute or mode has no form at the newer opset",
      "type-too-new": "The older version lacks a type, and no Cast holds it exactly",
      "dynamic-parameter": "A value must become an attribute, and is known only at run time",
      "ambiguous-meaning": "Runtimes disagree on what the node computes",
      "kept-operator": "`--keep` forbids an expansion that the opset needs",
      "training-model": "The model has training graphs, which are not rewritten",
      "ir-too-old": "The IR version cannot carry something in the model",
      "saturated-infinity":
        "Warning: a saturating cast of an infinity to an FNUZ type gives NaN before opset 24, and the largest value from it on",
      "unchecked-type": "Warning: the older version takes fewer types, and the type is unknown",
      "opset-newer-than-ir": "Warning: the opset came with a later IR version than the model states",
      "lowest-opset": "Note: the lowest opset that the model can be moved to",
      "functions-inlined": "Note: the IR version cannot hold local functions, so they were inlined",
      "import-relaxed": "Note: an import was dropped or lowered",
      "ir-version-held": "Note: the model's content keeps the IR version above the opset's",
      "metadata-not-carried": "Note: readers of that IR version skip metadata on nodes",
    },
  },
  {
    title: "Expanding",
    advice: "The message names the node that could not be rewritten safely. `--keep OPERATOR` leaves it as it is.",
    meanings: {
      "unknown-type": "The rewrite needs an element type that is unknown",
      "unknown-rank": "The rewrite needs a rank that is unknown",
      "unknown-size": "The rewrite needs a size that is not fixed",
      "attribute-reference": "The attribute's value comes from the function's caller",
      "selected-operator": "An operator that is to be replaced has no other form for this node",
      "not-standard": "An operator is not the standard's, and has no known body",
      "not-covered": "A vendor node has an attribute, input, output or layout that our body lacks",
      "unwitnessed-body": "A vendor operator's body follows its description, and no runtime has confirmed it",
      "widened-weights": "Weights of 4 bits are stored in 8, since the opset has no narrower integers",
      "costly-lowering": "A node became many nodes, or nodes that write far more data",
      "depends-on-call": "A node in a kept function differs from call to call",
      "import-conflict": "A function and its caller import other versions of a custom domain",
      "mixed-types": "The inputs differ in type, which the body does not allow",
      "numbers-differ": "The rewrite would change the results",
      unverified: "The rewrite could not be evaluated. `--no-verify` writes it anyway",
      "literal-invalid": "With `--literal`, the documented body is invalid for these types",
      "literal-deviates": "Warning: with `--literal`, the documented body changes the results",
      "breaks-onnxruntime": "Warning: ONNX Runtime runs the input and not the output",
    },
  },
  {
    title: "Simplifying",
    advice: "The model was written, and some constants were left unfolded.",
    meanings: {
      "weights-are-inputs": "Warning: initializers are also listed as inputs. `--freeze-weights` makes them constants",
      "not-folded": "Note: folding the node would pass a limit on file size, memory or time",
    },
  },
  {
    title: "Fusing",
    advice: "The nodes were left as they are. The message says what kept them from being fused.",
    meanings: {
      "near-miss": "The nodes differ from the operator, such as in a constant, an axis or a rounding",
      "invalid-native": "The types or shapes do not fit the native operator",
      "value-needed": "Something else reads a value between the nodes",
      "target-lacks": "The target does not run the native operator",
      "needs-opset": "The native operator needs a higher opset",
      "fusion-differs": "Warning: the match stays, since fusing would change the results",
      "fusion-unverified": "Warning: the match stays, since it could not be evaluated",
      "runtime-deviates":
        "Warning: ONNX Runtime computes the native node otherwise than the standard says, so it is made only on request",
    },
  },
  {
    title: "Targets",
    advice: "`onnx-fn expand MODEL --target RUNTIME` rewrites what the runtime lacks, or says what stands in the way.",
    meanings: {
      "target-opset": "The opset is outside the runtime's range",
      "target-ir-version": "The IR version is above the runtime's",
      "target-lacks-operator": "The runtime has no such operator",
      "target-lacks-version": "The runtime has the operator at other opsets only",
      "target-lacks-type": "The runtime has the operator for other types only",
      "target-lacks-attribute": "The runtime refuses this value of an attribute",
      "target-needs-constant": "The runtime needs this input to be constant, or of a fixed shape",
      "target-limit": "The runtime refuses the node for another limit, such as a rank or an output",
      "target-fault": "The runtime crashes on this node, or computes it wrongly",
      "target-unreliable": "Note: the runtime takes the node, and gets it wrong for some inputs",
      "needs-fixed-shape": "The runtime needs the model's input sizes to be fixed",
      "target-external-data": "The runtime does not read weights from another file",
      "target-lacks-functions": "The runtime does not inline local functions",
      "cpu-fallback": "Warning: the runtime leaves the node to the CPU",
      "target-unlisted-type": "Warning: the runtime's table does not list the type, which may still load",
      "target-converts-type": "The runtime computes in a narrower type",
      "target-unchecked": "The node could not be checked, since a type or a shape is unknown",
      "no-remedy": "Note: `expand --target` would not fix the model",
    },
  },
  {
    title: "Runners",
    advice: "Read the runtime's own message. `--save-failing` writes a small model that shows the failure.",
    meanings: {
      "runner-broken": "The runner fails even on a model of one node, so its command is wrong",
      "runner-refused": "The runner refuses the model, crashes on it or hangs",
      "runner-wrong": "The runner's numbers are not those of the original model",
      "runner-budget": "The search used up `--max-runs`",
      "runner-numbers-unchecked": "Warning: the runner ran the model, and there are no numbers to compare with",
    },
  },
  {
    title: "Running and verifying",
    advice: "Give inputs that fit the model with `--inputs`, or try another engine with `--engine`.",
    meanings: {
      "unknown-input": "The model has no input of that name",
      "input-not-given": "A required input is absent",
      "input-type": "An input has another type than the model declares",
      "input-shape": "An input has another shape than the model declares",
      "input-data": "An input's array is of the wrong class or length",
      "no-kernel": "The built-in evaluator lacks an operator or an attribute value",
      "unsupported-type": "The built-in evaluator lacks an element type, or cannot generate such an input",
      "invalid-shape": "A node computes a negative or fractional size",
      "evaluation-failed": "A node's inputs are not valid for it",
      "no-valid-inputs": "The first model took none of the generated inputs",
      "random-output": "The outputs depend on random numbers",
      "engine-missing": "ONNX Runtime is not installed, or does not load",
      "engine-type": "ONNX Runtime's JavaScript API cannot take an input",
      "engine-failed": "ONNX Runtime cannot load or run the model",
    },
  },
] as const satisfies readonly CodeGroup[];

type CodesOf<Group> = Group extends CodeGroup ? keyof Group["meanings"] : never;

/** The stable code of a finding or an error. */
export type Code = CodesOf<(typeof CODE_GROUPS)[number]>;

export function explainCode(code: Code): { meaning: string; advice: string } {
  const groups: readonly CodeGroup[] = CODE_GROUPS;
  const [{ meanings, advice }] = groups.filter((group) => code in group.meanings);
  return { meaning: meanings[code], advice };
}
