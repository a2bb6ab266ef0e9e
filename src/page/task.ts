import type { Reply, Request } from "./messages.ts";

/** The build puts the worker's bundle here. */
declare const WORKER_SOURCE: string;

let workerUrl: string | undefined;

/** Runs one request at a time in a worker of its own, so the page never waits and a new request ends the last. */
export class Task {
  private worker: Worker | undefined;

  start(request: Request, onReply: (reply: Reply) => void): void {
    this.cancel();
    workerUrl ??= URL.createObjectURL(new Blob([WORKER_SOURCE], { type: "text/javascript" }));
    const worker = new Worker(workerUrl);
    worker.addEventListener("message", ({ data }: MessageEvent<Reply>) => worker === this.worker && onReply(data));
    worker.addEventListener("error", ({ message = "the worker stopped" }) => {
      const help = "the model may be too large for this browser; use the command line";
      onReply({ kind: "failed", findings: [{ code: "internal", severity: "error", message, help }] });
      onReply({ kind: "done" });
    });
    worker.postMessage(request);
    this.worker = worker;
  }

  /** A worker that has finished is kept until this is called, since some browsers drop the files that it made. */
  cancel(): void {
    this.worker?.terminate();
    this.worker = undefined;
  }
}
