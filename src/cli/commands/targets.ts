import type { Command } from "commander";
import { readTarget, targetProfile, targets } from "../../node/index.ts";
import { profileLines } from "../../report/profile-text.ts";
import { targetsLines } from "../../report/targets-text.ts";
import { resolveTarget } from "../../targets/index.ts";
import { withExamples } from "../options.ts";
import { stdout } from "../terminal.ts";

async function runTargets(name: string | undefined, { json }: { readonly json?: boolean }): Promise<void> {
  const target = name === undefined ? undefined : readTarget(name);
  if (json) stdout.json(target === undefined ? await targets() : await targetProfile(target));
  else if (target === undefined) stdout.lines(targetsLines(await targets(), Date.now(), stdout.style));
  else stdout.lines(profileLines(resolveTarget(target), stdout.style));
}

export function addTargets(program: Command): void {
  const command = program
    .command("targets")
    .description("list the known runtimes, or show the profile of one")
    .argument("[name]", "a built-in target or a profile file")
    .option("--json", "print the result as JSON; for one profile, a file that --target takes")
    .action(runTargets);
  withExamples(command, [
    ["targets", "see the names that --target takes"],
    ["targets tensorrt", "see the operators and limits of one runtime"],
    ["targets tensorrt --json > mine.json", "start a profile of your own from it"],
  ]);
}
