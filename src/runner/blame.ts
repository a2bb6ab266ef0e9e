import type { Facts } from "../graph/facts.ts";
import type { Model } from "../graph/model.ts";
import type { Node } from "../graph/node.ts";
import { OLDEST_OPSET } from "../lowerings/versions/route.ts";
import { versionsOf } from "../schema/signature.ts";
import { byDoubt, type Feature, featuresOf, isTelling, patternFeature, profileNameOf, topicOf } from "./features.ts";
import { type Ban, isBan, type Lesson } from "./lessons.ts";
import type { Region } from "./locate.ts";
import { Cleared } from "./suspects.ts";

/** Of a long region, only the nodes nearest to its end are blamed. */
const MOST_BLAMED = 8;

/** After this many forms of an operator have failed, the next ones are not tried one by one. */
const MOST_FORMS = 3;

const patternOf = ({ features }: Ban): string => features.filter((one) => topicOf(one) === "pattern").join();

/** Without each feature that no working node needs to be told apart. */
export function widened(ban: Ban, cleared: Cleared): Ban {
  let { features } = ban;
  for (const doubtful of byDoubt(features)) {
    const fewer = features.filter((one) => one !== doubtful);
    if (!isTelling(doubtful) && !cleared.contradicts(ban.operator, fewer)) features = fewer;
  }
  return { ...ban, features };
}

/** The nodes of a model that works. */
export function clearedBy(model: Model, facts: Facts, cleared = new Cleared()): Cleared {
  model.forEachNode((node) => {
    const patterns = node.inputs.flatMap((input, i) => (input?.producer ? patternFeature(i, input.producer) : []));
    const [operator, features] = [profileNameOf(node), [...featuresOf(node, facts), ...patterns]];
    cleared.add(cleared.kindOf(operator + features.join()), operator, features);
  });
  return cleared;
}

/** The lessons with one more ban, the likeliest list first. Two bans of an operator become what they have in common. */
function* withBan(lessons: readonly Lesson[], ban: Ban, cleared: Cleared): Generator<Lesson[]> {
  for (const earlier of lessons.filter(isBan)) {
    if (earlier.operator !== ban.operator || patternOf(earlier) !== patternOf(ban)) continue;
    const features = earlier.features.filter((one) => ban.features.includes(one));
    if (cleared.contradicts(ban.operator, features)) continue;
    const members = [...(earlier.members ?? [earlier]), ban];
    const joined = { ...earlier, features, members };
    const others = lessons.filter((lesson) => lesson !== earlier);
    if (members.length >= MOST_FORMS) yield [...others, widened(joined, cleared)];
    yield [...others, joined];
  }
  yield [...lessons, ban];
}

function hasOlderVersion({ signature, opType, domain }: Node): boolean {
  const since = signature?.since ?? 0;
  return domain === "" && since > OLDEST_OPSET && versionsOf(opType).some((version) => version.since < since);
}

/** The ways to explain a failing region, the likeliest first. Each is the whole list of lessons to try next. */
export function* explanationsOf(
  { last, nodes, isPattern, trial, failure }: Region,
  lessons: readonly Lesson[],
  facts: Facts,
  cleared: Cleared,
): Generator<Lesson[]> {
  const ban = (node: Node, features: Feature[]): Generator<Lesson[]> =>
    withBan(lessons, { operator: profileNameOf(node), features, trial, failure }, cleared);
  /** Sizes count only where nothing else tells the node from one that works. */
  const likeness = (node: Node, isOfVersion = false, isAlone = !isPattern): Feature[] => {
    const all = featuresOf(node, facts).filter((one) => isOfVersion || topicOf(one) !== "opset");
    const coarse = all.filter((one) => topicOf(one) !== "size");
    return isAlone && cleared.contradicts(profileNameOf(node), coarse) ? all : coarse;
  };
  const ofVersion = (node: Node): Feature[] => featuresOf(node, facts).filter((one) => topicOf(one) === "opset");
  const blamed = nodes.slice(-MOST_BLAMED).reverse();
  if (!isPattern) {
    // A runtime often loads a new opset before it has all of its kernels.
    const isFirst = !lessons.some((lesson) => isBan(lesson) && lesson.operator === profileNameOf(last));
    const isNew = hasOlderVersion(last) && last.signature?.since === last.opset && failure.effect === "refused";
    if (isFirst && isNew && !cleared.contradicts(profileNameOf(last), ofVersion(last)))
      yield* ban(last, likeness(last, true));
    yield* ban(last, likeness(last));
    yield* ban(
      last,
      likeness(last, false, true).concat(featuresOf(last, facts).filter((one) => topicOf(one) === "size")),
    );
  }
  for (const node of blamed) {
    for (const [i, input] of node.inputs.entries())
      if (input?.producer && nodes.includes(input.producer) && !input.producer.is("Constant"))
        yield* ban(node, [...likeness(node, false, false), patternFeature(i, input.producer)]);
  }
  for (const node of blamed) yield* ban(node, likeness(node, false, false));
  const isOfVersion = (lesson: Lesson): boolean =>
    isBan(lesson) &&
    lesson.operator === profileNameOf(last) &&
    lesson.features.every((one) => topicOf(one) === "opset");
  if (hasOlderVersion(last) && !lessons.some(isOfVersion))
    yield [...lessons, { operator: profileNameOf(last), features: ofVersion(last), trial, failure }];
}
