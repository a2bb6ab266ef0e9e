import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { load } from "../../src/index.ts";
import { Random } from "../functions/random.ts";
import { definitionTrial } from "./definitions.ts";
import { requireValid } from "./exercise.ts";
import { modelTrial, profileTrial, runnerOutputTrial, tensorTrial } from "./readers.ts";
import { EXTERNAL_DATA, seedModels } from "./seed-models.ts";

// A mutant depends on its number alone, so FUZZ_FIRST=<number> FUZZ_RUNS=1 makes it again.
const FIRST = Number(process.env.FUZZ_FIRST ?? 0);
const RUNS = Number(process.env.FUZZ_RUNS ?? 300);
const NO_TIMEOUT = 0;

test("the seed models are valid", async () => {
  for (const [i, seed] of seedModels().entries())
    await requireValid(await load(seed, { externalData: EXTERNAL_DATA }), `seed ${i}`);
});

test.each([
  ["model", modelTrial],
  ["tensor", tensorTrial],
  ["profile", profileTrial],
  ["runner output", runnerOutputTrial],
  ["definition", definitionTrial],
])(
  "a mutated %s file ends in a result or a clear error",
  async (kind, trialIn) => {
    const folder = mkdtempSync(join(tmpdir(), "onnx-fn-fuzz-"));
    const trial = trialIn(folder);
    const outcomes = new Set<string>();
    for (let number = FIRST; number < FIRST + RUNS; number++) {
      const outcome = await trial(new Random(`${number} ${kind} mutant`)).catch((cause) => {
        throw new Error(`mutant ${number}, kept in ${folder}`, { cause });
      });
      outcomes.add(outcome);
    }
    rmSync(folder, { recursive: true });
    // Mutants that all fail at the first byte would show nothing.
    if (RUNS >= 100) expect([...outcomes].sort()).toEqual(["invalid", "unreadable", "valid"]);
  },
  process.env.FUZZ_RUNS ? NO_TIMEOUT : undefined,
);
