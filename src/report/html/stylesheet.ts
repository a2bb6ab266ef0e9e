import { html } from "./markup.ts";

/** The content security policy names the stylesheet by this. After a change, the tests show the new one. */
export const STYLESHEET_HASH = "sha256-3B0plzuWbopS1ei0+8CRcOGsPEtHVsm0jWhtfE/6Vm0=";

export const STYLESHEET = html`
:root {
  color-scheme: light dark;
  --page: #f6f7f9; --card: #fff; --line: #dde1e7; --text: #1c2129; --quiet: #5d6775; --arrow: #8590a0;
  --before: #c2700a; --after: #2563d9; --good: #17753a; --warning: #8a5d00; --error: #c22a2a; --note: #2563d9;
  --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, "DejaVu Sans Mono", monospace;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #0f1218; --card: #171c24; --line: #2c3441; --text: #e4e8ee; --quiet: #98a3b3; --arrow: #6d798b;
    --before: #eba447; --after: #6ea4ff; --good: #56cf80; --warning: #e6ba4a; --error: #ff8080; --note: #6ea4ff;
  }
}
* { box-sizing: border-box; margin: 0; }
body {
  max-width: 1180px; margin: auto; padding: 28px clamp(12px, 3vw, 32px); overflow-wrap: anywhere;
  font: 14px/1.5 Inter, system-ui, sans-serif; color: var(--text); background: var(--page);
}
h1 { font-size: 24px; font-weight: 650; line-height: 1.3; margin-bottom: 16px; }
h1 .badge { font-size: 14px; vertical-align: 3px; margin-left: 6px; }
h2 { font-size: 16px; font-weight: 650; margin: 24px 0 8px; }
h3 { font-size: 15px; font-weight: 600; }
footer { margin-top: 24px; }
code, pre { font: 12.5px/1.5 var(--mono); }
pre { padding: 6px 10px; border-radius: 6px; background: var(--page); white-space: pre-wrap; }
mark { font-family: var(--mono); color: var(--error); background: none; text-decoration: underline wavy; }
.quiet { font-size: 13px; font-weight: 400; color: var(--quiet); }
.scroll { overflow-x: auto; }
.before { --tone: var(--before); } .after { --tone: var(--after); } .good { --tone: var(--good); }
.warning { --tone: var(--warning); } .error { --tone: var(--error); } .note { --tone: var(--note); }
.badge {
  display: inline-block; padding: 0 9px; margin-right: 4px; border-radius: 12px; font-size: 12px; font-weight: 600;
  line-height: 1.7; color: var(--tone); background: color-mix(in srgb, var(--tone) 13%, transparent);
}
.card, .tiles div { border: 1px solid var(--line); border-radius: 10px; background: var(--card); }
.card { margin-bottom: 12px; }
.card > header { display: flex; flex-wrap: wrap; gap: 2px 24px; justify-content: space-between; padding: 10px 16px; }
.card > header p { font-size: 13px; color: var(--quiet); }
.card > * + * { border-top: 1px solid var(--line); }
.card > p { padding: 10px 16px; }
h3 .quiet, figcaption .quiet { margin-left: 6px; }
.tiles { display: flex; flex-wrap: wrap; gap: 12px; margin-bottom: 12px; }
.tiles div { flex: 1 1 140px; padding: 10px 16px; }
dt { font-size: 13px; color: var(--quiet); }
dd { font-size: 20px; font-weight: 600; }
.finding { display: grid; gap: 5px; padding: 12px 16px; }
.list { border-spacing: 0; padding: 6px 0; }
.list td { padding: 4px 16px; vertical-align: baseline; }
.list td:first-child { font: 12.5px var(--mono); overflow-wrap: normal; }
.operators { columns: 280px; column-gap: 40px; column-rule: 1px solid var(--line); padding: 10px 16px; }
.operators li {
  display: grid; grid-template-columns: 1fr auto 64px; gap: 12px; align-items: center; padding: 2px 0; border: 0;
  break-inside: avoid; font-size: 13px; font-variant-numeric: tabular-nums;
}
.operators .same { color: var(--quiet); }
.operators .same svg { opacity: 0.35; }
.operators svg { width: 64px; height: 12px; }
.operators rect { fill: var(--tone); rx: 1.5px; }
.legend { font-size: 12px; font-weight: 400; text-align: center; color: var(--quiet); }
.legend span::before {
  content: ""; display: inline-block; width: 8px; height: 8px; margin: 0 5px 0 12px; border-radius: 50%;
  background: var(--tone);
}
.figures { display: flex; flex-wrap: wrap; gap: 16px; padding: 12px 16px 16px; }
figure { flex: 1 1 280px; max-width: 100%; }
figure.before, figure.after { flex-basis: auto; min-width: min(100%, 220px); }
figcaption { margin-bottom: 8px; font-size: 13px; font-weight: 600; text-align: center; color: var(--tone); }
figure p { text-align: center; }
.graph { display: block; margin: auto; font-family: var(--mono); text-anchor: middle; }
.graph .name { font-size: 12px; fill: var(--text); }
.graph .detail { font-size: 10.5px; fill: var(--quiet); }
.operator .name { font-weight: 600; }
.operator rect { stroke: var(--tone); fill: var(--card); fill: color-mix(in srgb, var(--tone) 10%, var(--card)); }
.value rect { stroke: var(--line); fill: var(--page); }
.arrow { stroke: var(--arrow); stroke-width: 1.2; fill: none; }
.head { fill: var(--arrow); }
.plot { display: block; width: 100%; max-width: 380px; margin: auto; overflow: visible; }
.plot text { font-size: 10px; fill: var(--quiet); }
.plot .grid { stroke: var(--line); }
.plot g { stroke: var(--tone); stroke-linecap: round; fill: none; }
.plot .before .dots { stroke-width: 6; opacity: 0.55; }
.plot .after .dots { stroke-width: 3.4; }
`;
