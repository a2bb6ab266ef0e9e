import type { Routines, Workspace } from "./workspace.ts";

// Two threads share the blocks of a large product. The first takes them from the front and the second from the back, until
// none is left. A block is computed in the same way by either, so the result does not depend on who took it.

/** Runs the source text in a new thread, as a function that is called with `data`. The thread must not keep a program alive. */
export type ThreadStarter = (source: string, data: unknown) => void;

interface ThreadData {
  readonly module: WebAssembly.Module;
  readonly memory: WebAssembly.Memory;
  readonly control: Int32Array;
}

/** The words of the control array. */
enum Word {
  State,
  BlocksLeft,
  Blocks,
  Scratch,
  Parameters,
}

enum State {
  Idle,
  Offered,
  Taken,
  Failed,
}

const CONTROL_WORDS = 32;
/** A thread takes about as long to start as these take to compute. */
const MULTIPLICATIONS_BEFORE_START = 2 ** 29;
/** A smaller product is done before the second thread has woken up. */
const FEWEST_SHARED_MULTIPLICATIONS = 2 ** 22;

let startThread: ThreadStarter | undefined;
let multiplicationsSoFar = 0;
let control: Int32Array | undefined;

/** Lets large products use a second thread. Only a program may ask for that, not a library. */
export function allowSecondThread(starter: ThreadStarter): void {
  startThread = starter;
}

/** The second thread. It is started from its source text, so it may use nothing outside itself but the constant enums. */
function serve({ module, memory, control }: ThreadData): void {
  const { multiplyBlock } = new WebAssembly.Instance(module, { env: { memory } }).exports as Routines;
  for (let outcome = State.Idle; outcome === State.Idle; ) {
    Atomics.wait(control, Word.State, State.Idle);
    if (Atomics.compareExchange(control, Word.State, State.Offered, State.Taken) !== State.Offered) continue;
    try {
      const parameters = [...control.subarray(Word.Parameters)];
      for (let block = control[Word.Blocks] - 1, previous = -1; Atomics.sub(control, Word.BlocksLeft, 1) > 0; ) {
        multiplyBlock(block, previous, control[Word.Scratch], ...parameters);
        previous = block--;
      }
    } catch {
      outcome = State.Failed;
    }
    Atomics.store(control, Word.State, outcome);
    Atomics.notify(control, Word.State);
  }
}

/** The control array, once there has been enough work to start the thread for. */
function secondThreadFor({ module, memory }: Workspace, multiplications: number): Int32Array | undefined {
  if (!startThread || multiplications < FEWEST_SHARED_MULTIPLICATIONS) return undefined;
  multiplicationsSoFar += multiplications;
  if (!control && multiplicationsSoFar >= MULTIPLICATIONS_BEFORE_START) {
    control = new Int32Array(new SharedArrayBuffer(4 * CONTROL_WORDS));
    startThread(serve.toString(), { module, memory, control } satisfies ThreadData);
  }
  return control;
}

/** Takes the offer back, or waits for the block that the second thread is at. Returns whether its blocks are done. */
function withdraw(control: Int32Array): boolean {
  Atomics.compareExchange(control, Word.State, State.Offered, State.Idle);
  while (Atomics.load(control, Word.State) === State.Taken) Atomics.wait(control, Word.State, State.Taken);
  return Atomics.load(control, Word.State) === State.Idle;
}

/**
 * Calls `multiplyBlock` for each block, with the scratch address of the thread and then `parameters`.
 * This thread never waits for the second one to start or to wake up: it takes whatever is left.
 */
export function runBlocks(
  workspace: Workspace,
  blocks: number,
  multiplications: number,
  scratches: readonly [number, number],
  parameters: readonly number[],
): void {
  const { multiplyBlock } = workspace.routines;
  const shared = secondThreadFor(workspace, multiplications);
  let block = 0;
  if (shared) {
    shared.set([blocks, blocks, scratches[1], ...parameters], Word.BlocksLeft);
    Atomics.store(shared, Word.State, State.Offered);
    Atomics.notify(shared, Word.State);
    for (; Atomics.sub(shared, Word.BlocksLeft, 1) > 0; block++) {
      multiplyBlock(block, block - 1, scratches[0], ...parameters);
    }
    if (withdraw(shared)) return;
    startThread = undefined;
  }
  for (; block < blocks; block++) multiplyBlock(block, block - 1, scratches[0], ...parameters);
}
