import type { Fragment } from "../../graph/builder.ts";
import type { Sample } from "../../rewrite/sample.ts";
import type { ErrorCurve } from "../../verify/error-curve.ts";
import type { Rewrite, RewriteVerdict } from "../../verify/verdict.ts";
import { counted, errorText } from "../style.ts";
import { drawing } from "./drawing.ts";
import { type Content, html, type Markup, shortened } from "./markup.ts";
import { badge, type Sides } from "./parts.ts";
import { plot } from "./plot.ts";
import { sketchOf } from "./sketch.ts";

const MOST_CARDS = 40;
const LONGEST_NAME = 80;

/** The rewrites to draw. The evaluator is handed in, so that the command line's page bundle need not hold another. */
export interface Drawings {
  readonly samples: readonly Sample[];
  curveOf(rewrite: Rewrite): ErrorCurve | undefined;
}

/** Rewrites that differ only in shapes and attributes. The first is the one that is drawn. */
type Kind = readonly Sample[];

const spellingOf = ({ nodes }: Fragment): string =>
  nodes
    .map(({ opType }) => opType)
    .sort()
    .join();

const isSound = ({ verdict }: Sample): boolean => (verdict?.outcome ?? "equivalent") === "equivalent";

/** Those that were not found equal come first, and then one of each name, so that the limit cuts only variants. */
function kindsOf(samples: readonly Sample[]): Kind[] {
  const kinds = new Map<string, { variant: number; members: Sample[] }>();
  const variants = new Map<string, number>();
  for (const sample of samples.filter(({ count }) => count > 0)) {
    const { name, before, after, verdict } = sample;
    const key = [name, verdict?.outcome, spellingOf(before), spellingOf(after)].join("|");
    const kind = kinds.get(key) ?? { variant: variants.get(name) ?? 0, members: [] };
    if (kind.members.push(sample) === 1) variants.set(name, kind.variant + 1);
    kinds.set(key, kind);
  }
  return [...kinds.values()]
    .sort((a, b) => Number(isSound(a.members[0])) - Number(isSound(b.members[0])) || a.variant - b.variant)
    .map(({ members }) => members);
}

function verdictLine(kind: Kind): Markup {
  const [{ verdict }] = kind;
  if (!verdict) return badge("warning", "not verified");
  if (verdict.outcome !== "equivalent")
    return html`${badge(verdict.outcome === "different" ? "error" : "warning", verdict.outcome)} ${verdict.reason}`;
  const verdicts = kind.map((sample) => sample.verdict as Extract<RewriteVerdict, { outcome: "equivalent" }>);
  const compared = verdicts.reduce((sum, { compared }) => sum + compared, 0);
  const largest = verdicts.reduce((most, { largestError }) => Math.max(most, largestError), 0);
  const complete = verdicts.every(({ isExhaustive }) => isExhaustive) && ", every 16-bit input";
  return html`${badge("good", "verified")} ${counted(compared, "value")}${complete}; largest error ${errorText(largest)}`;
}

function errorFigure(curve: ErrorCurve | undefined, sides: Sides): Content {
  if (!curve || curve.points.length < 2) return undefined;
  return html`<figure class="errors"><figcaption>Error</figcaption>${plot(curve)}
    <p class="legend"><span class="before">${sides[0]}</span> <span class="after">${sides[1]}</span></p></figure>`;
}

function card(kind: Kind, { curveOf }: Drawings, sides: Sides): Markup {
  const [sample] = kind;
  const { name, before, after, facts, verdict } = sample;
  const places = kind.reduce((sum, { count }) => sum + count, 0);
  const graphs = [before, after].map(
    (fragment, i) => html`<figure class="${i === 0 ? "before" : "after"}">
      <figcaption>${sides[i]} <span class="quiet">${counted(fragment.nodes.length, "node")}</span></figcaption>
      <div class="scroll">${drawing(sketchOf(fragment, before.outputs, facts))}</div></figure>`,
  );
  return html`<article class="card"><header>
    <h3>${shortened(name, LONGEST_NAME)} <span class="quiet">${counted(places, "place")}</span></h3>
    <p>${verdictLine(kind)}</p></header>
    <div class="figures">${graphs}${verdict && errorFigure(curveOf(sample), sides)}</div></article>`;
}

/** One card for each kind of rewrite: both graphs, and their errors where they were evaluated. */
export function cardsSection(heading: string, drawings: Drawings, sides: Sides): Content {
  const kinds = kindsOf(drawings.samples);
  if (kinds.length === 0) return undefined;
  const omitted = kinds.length - MOST_CARDS;
  return html`<section><h2>${heading}</h2>
    ${kinds.slice(0, MOST_CARDS).map((kind) => card(kind, drawings, sides))}
    ${omitted > 0 && html`<p class="quiet">Not drawn: ${counted(omitted, "more kind")}.</p>`}
    <p class="quiet">In a node's operands, • is a value that an arrow brings. A plot shows how far each side is from
    the first graph computed in float64, over max(1, |y|).</p></section>`;
}
