import type { Model } from "../graph/model.ts";
import type { Node } from "../graph/node.ts";
import { Inference } from "../infer/inference.ts";
import { traitsOf } from "../operators/traits.ts";
import { likenessOf } from "./blame.ts";
import { profileNameOf } from "./features.ts";
import type { Lesson } from "./lessons.ts";
import type { Region } from "./locate.ts";
import type { Failure, Session } from "./session.ts";

type Lessons = readonly Lesson[];

/** The runs that the remedies for one pattern may take. */
const MOST_RUNS = 12;

/** Runtimes see through constants and copies, and nearly all have the common operators. */
const isHarmless = (node: Node): boolean => traitsOf(node).common ?? traitsOf(node).copying ?? node.is("Constant");

const gistOf = ({ effect, message }: Failure): string => effect + message.replace(/\d+/g, "");

/**
 * The explanations of a pattern whose remedy makes it pass, and then those that change its failure. A runtime may undo a
 * remedy, as when it fuses a body again, so the new operators of a remedy that fails are banned in turn.
 */
export async function* curesFirst(
  { trial, failure }: Region,
  explanations: readonly Lessons[],
  session: Session,
  fit: (model: Model, lessons: Lessons) => Promise<Model | undefined>,
): AsyncGenerator<Lessons> {
  const own = trial.model.countOperators();
  const [pending, others] = [[...explanations], [] as Lessons[]];
  let runs = 0;
  while (pending.length > 0 && runs < MOST_RUNS) {
    const lessons = pending.shift() as Lessons;
    const model = await fit(trial.model, lessons);
    const before = session.runs;
    const after = model && (await session.failureOf({ ...trial, model }, "a remedy on the failing nodes"));
    const fails = !model || after;
    runs += session.runs - before;
    if (!fails) yield lessons;
    if (!fails || !explanations.includes(lessons)) continue;
    // Another failure may be a second cause, which the whole search can find.
    if (!after || gistOf(after) !== gistOf(failure)) others.push(lessons);
    if (!model) continue;
    const facts = new Inference(model);
    const added = new Map<string, Node>();
    model.forEachNode((node) => {
      if (!Object.hasOwn(own, node.id) && !isHarmless(node)) added.set(node.id, node);
    });
    const bans = Array.from(added.values(), (node) => ({
      operator: profileNameOf(node),
      features: likenessOf(node, facts),
      trial,
      failure,
    }));
    pending.unshift(...bans.slice(0, 2).map((ban) => [...lessons, ban]));
  }
  yield* others;
}
