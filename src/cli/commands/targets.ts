import type { Command } from "commander";
import { targets } from "../../node/index.ts";
import { targetsLines } from "../../report/targets-text.ts";
import { withExamples } from "../options.ts";
import { stdout } from "../terminal.ts";

export function addTargets(program: Command): void {
  const command = program
    .command("targets")
    .description("list the known runtimes, with the source and age of their data")
    .option("--json", "print the result as JSON")
    .action(async (flags: { readonly json?: boolean }) => {
      const list = await targets();
      if (flags.json) stdout.json(list);
      else stdout.lines(targetsLines(list, Date.now(), stdout.style));
    });
  withExamples(command, [["targets", "see the names that --target takes"]]);
}
