import type * as childProcess from "node:child_process";
import { createRequire } from "node:module";

/** A runtime may log without end, and says why it failed last. */
const KEPT_CHARACTERS = 16_384;

/** A POSIX shell reports a program that a signal ended as this plus the signal's number. */
const SIGNAL_STATUS = 128;
/** Windows reports a crash as an NTSTATUS error. */
const WINDOWS_CRASH_STATUS = 0xc0000000;

/** How a command failed. */
class CommandFailure extends Error {
  readonly crashed: boolean;

  constructor(output: string, status: number | null, signal: string | null) {
    const crashed = status === null || (status > SIGNAL_STATUS && status < 160) || status >= WINDOWS_CRASH_STATUS;
    const ending = signal ? `ended by ${signal}` : `ended with status ${status}`;
    super(output.trim() === "" ? ending : crashed ? `${output.trim()}\n(${ending})` : output.trim());
    this.crashed = crashed;
  }
}

/** Runs commands in the user's shell, each in a process group of its own so that all of it can be ended. */
export class Shell {
  private readonly stops = new Set<() => void>();

  /** Throws a `CommandFailure` unless the command ends with status 0. */
  async run(command: string, signal: AbortSignal): Promise<void> {
    // Loaded only now, since it would slow the start of every command.
    const { spawn, spawnSync }: typeof childProcess = createRequire(import.meta.url)("node:child_process");
    signal.throwIfAborted();
    const isWindows = process.platform === "win32";
    const child = spawn(command, { shell: true, detached: !isWindows, stdio: ["ignore", "pipe", "pipe"] });
    const stop = (): void => {
      if (!this.stops.delete(stop) || child.pid === undefined) return;
      if (isWindows) spawnSync("taskkill", ["/pid", String(child.pid), "/t", "/f"]);
      else endGroup(child.pid);
    };
    this.stops.add(stop);
    signal.addEventListener("abort", stop);
    // What the command left in the background would hold its pipes open.
    child.on("exit", () => (isWindows ? this.stops.delete(stop) : stop()));
    await outcomeOf(child);
  }

  /** Ends what is running, at once. */
  stop(): void {
    for (const stop of this.stops) stop();
  }
}

function endGroup(leader: number): void {
  try {
    process.kill(-leader, "SIGKILL");
  } catch {
    // The group has ended by itself.
  }
}

/** A server that the command started in a session of its own may keep the pipes open for ever. */
const LAST_OUTPUT_MS = 1000;

function outcomeOf(child: childProcess.ChildProcess): Promise<void> {
  const texts = ["", ""];
  const pipes = [child.stdout, child.stderr];
  for (const [i, pipe] of pipes.entries()) {
    pipe?.setEncoding("utf8").on("data", (text: string) => {
      texts[i] = (texts[i] + text).slice(-KEPT_CHARACTERS);
    });
  }
  return new Promise((resolve, reject) => {
    child.on("error", reject);
    child.on("exit", () => setTimeout(() => pipes.map((pipe) => pipe?.destroy()), LAST_OUTPUT_MS).unref());
    child.on("close", (status, signal) =>
      status === 0 ? resolve() : reject(new CommandFailure(texts.join("\n"), status, signal)),
    );
  });
}
