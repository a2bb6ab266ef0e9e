import type { Model } from "../graph/model.ts";
import { extended } from "../targets/compose.ts";
import { limitText } from "../targets/limit-text.ts";
import { ANY, type Limit, type TargetProfile } from "../targets/profile.ts";
import { type Feature, nodeTestOf, profileNameOf } from "./features.ts";
import { quoteOf } from "./hints.ts";
import type { Failure, Trial } from "./session.ts";

interface Evidence {
  readonly failure: Failure;
  /** The smallest model that showed it. */
  readonly trial?: Trial;
}

/** A change to the whole model. */
export interface Move extends Evidence {
  readonly changes: Partial<TargetProfile>;
  readonly cause: string;
  readonly remedy: string;
}

/** The nodes of an operator that have all of some features are not to be left in the model. */
export interface Ban extends Evidence {
  readonly operator: string;
  readonly features: readonly Feature[];
  /** Narrower bans that may be enough, such as those that it was joined from. */
  readonly members?: readonly Ban[];
}

/** One thing that was learned of a runtime. Each becomes a part of its profile. */
export type Lesson = Move | Ban;

export const isBan = (lesson: Lesson): lesson is Ban => "operator" in lesson;

function limitOf({ operator, features, failure: { effect } }: Ban): Limit {
  const when = nodeTestOf(features);
  return { operator, ...(when && { when }), effect: effect === "hang" ? "crash" : effect };
}

export function causeOf(lesson: Lesson): string {
  if (!isBan(lesson)) return lesson.cause;
  const text = limitText(limitOf(lesson));
  return lesson.failure.effect === "hang" ? text.replace(/crashes$/, "hangs") : text;
}

/** Without the bans that an earlier or a wider one covers. */
export function withoutRepeats(lessons: readonly Lesson[]): Lesson[] {
  const covers = (wide: Lesson, narrow: Lesson): boolean =>
    isBan(wide) &&
    isBan(narrow) &&
    wide.operator === narrow.operator &&
    wide.features.every((one) => narrow.features.includes(one));
  return lessons.filter((lesson, i) =>
    lessons.every((other, j) => i === j || !covers(other, lesson) || (j > i && covers(lesson, other))),
  );
}

/** The profile of a runtime of which nothing is known: it takes all that the model has. */
export function openProfile(model: Model): TargetProfile {
  const operators = new Set([ANY]);
  model.forEachNode((node) => {
    const name = profileNameOf(node);
    if (name.includes(".") && !model.functionOf(node)) operators.add(name);
  });
  return { name: "runner", operators: [...operators], inlinesLocalFunctions: true };
}

/** The base with all the lessons. Each limit has the runtime's message as its note. */
export function profileWith(base: TargetProfile, lessons: readonly Lesson[]): TargetProfile {
  const merged = withoutRepeats(lessons).reduce((profile, lesson) => {
    if (!isBan(lesson)) return extended(profile, { ...lesson.changes, name: base.name });
    const note = quoteOf(lesson.failure.message);
    return extended(profile, { name: base.name, limits: [{ ...limitOf(lesson), ...(note && { note }) }] });
  }, base);
  // A list of names is easier to read than the table that merging makes of it.
  return { ...merged, operators: base.operators };
}
