import type { Facts } from "../graph/facts.ts";
import type { Model } from "../graph/model.ts";
import type { Node } from "../graph/node.ts";
import { OLDEST_OPSET } from "../lowerings/versions/route.ts";
import { traitsOf } from "../operators/traits.ts";
import { versionsOf } from "../schema/signature.ts";
import { byDoubt, type Feature, featuresOf, isTelling, patternFeature, profileNameOf, topicOf } from "./features.ts";
import { hintedNodes } from "./hints.ts";
import { type Ban, isBan, type Lesson } from "./lessons.ts";
import type { Region } from "./locate.ts";
import { Cleared } from "./suspects.ts";

/** Of a long region, only the nodes nearest to its ends are blamed: the failure needs both. */
const BLAMED_AT_END = 7;
const BLAMED_AT_START = 2;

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

const about = (node: Node, facts: Facts, topic: string): Feature[] =>
  featuresOf(node, facts).filter((one) => topicOf(one) === topic);

/** The features of the nodes like this one, whatever their version and sizes. */
export const likenessOf = (node: Node, facts: Facts): Feature[] =>
  featuresOf(node, facts).filter((one) => topicOf(one) !== "opset" && topicOf(one) !== "size");

/** The ways to explain a failing region, the likeliest first. Each is the whole list of lessons to try next. */
export function* explanationsOf(
  { last, nodes, isPattern, trial, failure }: Region,
  lessons: readonly Lesson[],
  facts: Facts,
  cleared: Cleared,
): Generator<Lesson[]> {
  const ban = (node: Node, further: Feature[] = []): Generator<Lesson[]> => {
    const features = [...likenessOf(node, facts), ...further];
    return withBan(lessons, { operator: profileNameOf(node), features, trial, failure }, cleared);
  };
  /** A pattern is banned in every form of its node, or the cheapest remedy would be to restate an attribute. */
  function* patternsInto(node: Node): Generator<Lesson[]> {
    for (const [i, input] of node.inputs.entries()) {
      if (!input?.producer || !nodes.includes(input.producer) || input.producer.is("Constant")) continue;
      const pattern = patternFeature(i, input.producer);
      const narrow = { operator: profileNameOf(node), features: [...likenessOf(node, facts), pattern], trial, failure };
      yield [...lessons, { ...narrow, features: [pattern], members: [narrow] }];
    }
  }
  const operator = profileNameOf(last);
  const [version, sizes] = [about(last, facts, "opset"), about(last, facts, "size")];
  const earlier = lessons.filter(isBan).filter((lesson) => lesson.operator === operator);
  if (!isPattern) {
    // Sizes count only where nothing else tells the node from one that works.
    const needed = cleared.contradicts(operator, likenessOf(last, facts)) ? sizes : [];
    // A runtime often loads a new opset before it has all of its kernels.
    const isNew = hasOlderVersion(last) && last.signature?.since === last.opset && failure.effect === "refused";
    if (isNew && earlier.length === 0 && !cleared.contradicts(operator, version))
      yield* ban(last, [...needed, ...version]);
    yield* ban(last, needed);
    if (needed !== sizes) yield* ban(last, sizes);
  }
  const blamed = [...new Set([...nodes.slice(-BLAMED_AT_END).reverse(), ...nodes.slice(0, BLAMED_AT_START)])];
  const rare = blamed.filter((node) => !traitsOf(node).common && !node.is("Constant"));
  yield* patternsInto(last);
  for (const node of new Set([...hintedNodes(failure.message, rare), ...rare])) yield* ban(node);
  for (const node of blamed.slice(1)) yield* patternsInto(node);
  for (const node of blamed.filter((node) => traitsOf(node).common)) yield* ban(node);
  if (hasOlderVersion(last) && !earlier.some(({ features }) => features.every((one) => topicOf(one) === "opset")))
    yield [...lessons, { operator, features: version, trial, failure }];
}
