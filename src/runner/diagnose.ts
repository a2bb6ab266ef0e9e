import type { Finding } from "../diagnostics/finding.ts";
import type { Facts } from "../graph/facts.ts";
import { placeOf } from "../graph/locate.ts";
import type { Model } from "../graph/model.ts";
import { isFloat } from "../tensor/element-type.ts";
import { sizeOf } from "../tensor/tensor.ts";
import { quoteOf } from "./hints.ts";
import type { Move } from "./lessons.ts";
import { Locator, type Region } from "./locate.ts";
import { probeOf, weightProbeOf } from "./probes.ts";
import { Recording } from "./recording.ts";
import type { Reference } from "./reference.ts";
import type { Failure, Session } from "./session.ts";
import { Cleared, Suspects } from "./suspects.ts";
import { VersionProbe } from "./versions.ts";

const VERBS = { refused: "refuses", crash: "crashes on", hang: "hangs on", wrong: "gives wrong numbers for" } as const;

/** Says what the runner does to the region, or to the model if there is none. */
export function failureFinding(failure: Failure, where?: Region | Move): Finding {
  const region = where && "last" in where ? where : undefined;
  const { effect, message } = where?.failure ?? failure;
  const before = region?.isPattern ? [...new Set(region.nodes.slice(-5, -1).map(({ opType }) => opType))] : [];
  const subject = region
    ? `${region.last.opType}${before.length > 0 ? ` after ${before.join(", ")}` : ""}`
    : "the model";
  const cause = where && "cause" in where ? `, since ${where.cause}` : "";
  const quote = quoteOf(message);
  return {
    code: effect === "wrong" ? "runner-wrong" : "runner-refused",
    severity: "error",
    message: `the runner ${VERBS[effect]} ${subject}${cause}${quote && `: ${quote}`}`,
    place: region && placeOf(region.last),
  };
}

/** The experiments that tell why a runtime fails on a model. What they show is kept for the next model. */
export class Diagnoser {
  readonly cleared = new Cleared();
  private readonly session: Session;
  private readonly reference: Reference;
  private readonly versions: VersionProbe;
  private recording: Recording | undefined;
  private hasTriedDataFile = false;

  constructor(session: Session, reference: Reference) {
    this.session = session;
    this.reference = reference;
    this.versions = new VersionProbe(session);
  }

  /** A cause that lies in the file and in no node: its versions, or its weights in another file. */
  async moveFor(model: Model): Promise<Move | undefined> {
    return (await this.versions.moveFor(model)) ?? (await this.dataFileMove(model));
  }

  regionOf(model: Model, failure: Failure): Promise<Region | undefined> {
    const takesSeveral = async (): Promise<boolean> => {
      this.cleared.takesSeveral ??=
        model.opset === 0 || !(await this.session.failureOf(probeOf(model, this.versions.operator, 2), "two outputs"));
      return this.cleared.takesSeveral;
    };
    const suspects = new Suspects(this.recordingOf(model), this.cleared);
    return new Locator(this.session, suspects, takesSeveral).locate(model.graph, failure);
  }

  factsOf(model: Model): Facts {
    return this.recordingOf(model).facts;
  }

  /** Only the latest is kept, since each holds all of a model's values. */
  private recordingOf(model: Model): Recording {
    if (this.recording?.model !== model) this.recording = new Recording(model, this.reference.inputs);
    return this.recording;
  }

  /** Adds the smallest weight in a data file to an input, and then does the same with the weight embedded. */
  private async dataFileMove(model: Model): Promise<Move | undefined> {
    if (this.hasTriedDataFile || model.mustEmbedData) return undefined;
    const [weight] = model.externalTensors
      .filter(({ type, shape }) => type && isFloat(type) && shape.length > 1)
      .sort((a, b) => sizeOf(a.shape) - sizeOf(b.shape));
    if (!weight || model.opset === 0) return undefined;
    this.hasTriedDataFile = true;
    const [trial, embedded] = [false, true].map((isEmbedded) => weightProbeOf(model, weight, isEmbedded));
    const failure = await this.session.failureOf(trial, "a weight in a data file");
    if (!failure || (await this.session.failureOf(embedded, "the same weight embedded"))) return undefined;
    const changes = { externalData: false };
    return { changes, cause: "weights in a data file are not supported", remedy: "embed them", failure, trial };
  }
}
