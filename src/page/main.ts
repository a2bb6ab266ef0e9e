import type { InspectResult } from "../api/inspect.ts";
import type { TargetSummary } from "../api/targets.ts";
import { type Content, html } from "../report/html/markup.ts";
import { badge } from "../report/html/parts.ts";
import { commandFor } from "./command.ts";
import type { Files, Job, Reply, Sizes } from "./messages.ts";
import { freeSizes, sizesFrom } from "./sizes.ts";
import { Task } from "./task.ts";
import { findingsText, modelView, sizeFields, sizeText, targetOptions, targetRow, terminal } from "./views.ts";

/** The build puts a small model here, in base 64. */
declare const SAMPLE_MODEL: string;

interface Opened {
  readonly files: Files;
  readonly inspected: InspectResult;
  readonly targets: readonly TargetSummary[];
}

const byId = <Kind extends HTMLElement = HTMLElement>(id: string): Kind => document.getElementById(id) as Kind;

/** Only `html` makes markup, so a name from a model stays text. */
function show(id: string, content: Content): void {
  byId(id).innerHTML = html`${content}`.source;
}

const form = byId<HTMLFormElement>("job");
const [work, verdicts] = [new Task(), new Task()];
let files: Files | undefined;
let opened: Opened | undefined;
let downloadUrls: string[] = [];

/** Says what the page is doing, to screen readers too. Without `doing`, it is idle. */
function setStatus(doing: string | undefined, outcome = ""): void {
  byId("status").textContent = doing ?? outcome;
  byId("busy").classList.toggle("active", doing !== undefined);
  byId("cancel").hidden = doing === undefined;
}

function clearResult(): void {
  for (const url of downloadUrls) URL.revokeObjectURL(url);
  downloadUrls = [];
  show("result", undefined);
}

/** A file that is no model adds to the model that is open. */
function take(dropped: readonly File[]): void {
  const isText = ({ name }: File): boolean => /\.(onnxtxt|onnxtext|txt)$/i.test(name);
  const named = dropped.find(({ name }) => /\.onnx$/i.test(name));
  const earlier = named || !opened ? undefined : files;
  const model = named ?? earlier?.model ?? dropped[0];
  if (!model) return;
  const all = [...(earlier?.data ?? []), ...(earlier?.definitions ?? []), ...dropped];
  const others = [...new Map(all.map((file) => [file.name, file])).values()].filter(
    ({ name }) => !/\.onnx$/i.test(name) && name !== model.name,
  );
  open({ model, data: others.filter((file) => !isText(file)), definitions: others.filter(isText) });
}

function open(chosen: Files): void {
  files = chosen;
  opened = undefined;
  verdicts.cancel();
  clearResult();
  show("model", undefined);
  byId("choices").hidden = true;
  setStatus(`Reading ${chosen.model.name}…`);
  work.start({ kind: "inspect", files: chosen }, (reply) => {
    if (reply.kind === "failed") showFailure("model", `${chosen.model.name} could not be read`, reply);
    if (reply.kind !== "inspected") return;
    opened = { files: chosen, inspected: reply.result, targets: reply.targets };
    show("model", modelView(chosen, reply.result, reply.findings));
    show("target", targetOptions(reply.targets, reply.defaultTarget));
    show("size-fields", sizeFields(reply.result));
    byId("sizes").hidden = freeSizes(reply.result.inputs).length === 0;
    byId("freeze").hidden = !reply.result.inputs.some(({ hasDefault }) => hasDefault);
    byId<HTMLInputElement>("opset").value = String(
      Math.max(reply.result.lowestOpset, Math.min(13, reply.result.opset)),
    );
    byId("choices").hidden = reply.findings.some(({ code }) => code === "data-missing");
    setStatus(undefined, `Opened ${chosen.model.name}.`);
    showCommand();
    checkTargets();
  });
}

function showFailure(id: string, heading: string, { findings }: Extract<Reply, { kind: "failed" }>): void {
  show(
    id,
    html`<h2 tabindex="-1">${heading} ${badge("error", "error")}</h2><div class="card">${findingsText(findings, files?.model.name ?? "")}</div>`,
  );
  setStatus(undefined, `${heading}.`);
  byId(id).querySelector("h2")?.focus();
}

/** Undefined, with the field marked, if a size is invalid or missing. */
function chosenSizes({ inspected: { inputs } }: Opened): Sizes | undefined {
  const labels = freeSizes(inputs);
  const fields = [...form.querySelectorAll<HTMLInputElement>("[name=size]")];
  const given = new Map(fields.flatMap(({ value }, i) => (value === "" ? [] : [[labels[i], Number(value)] as const])));
  const sizes = sizesFrom(inputs, given);
  const lacking = "lacks" in sizes ? sizes.lacks : undefined;
  for (const [i, field] of fields.entries())
    field.setCustomValidity(labels[i] === lacking ? "This input's shape can be fixed only as a whole." : "");
  return "lacks" in sizes || !fields.every(({ validity }) => validity.valid) ? undefined : sizes;
}

function chosenJob(model: Opened): Job {
  const data = new FormData(form);
  const goal = data.get("goal");
  return {
    command: goal === "simplify" || goal === "fuse" ? goal : "expand",
    target: goal === "target" ? String(data.get("target")) : undefined,
    opset: goal === "opset" ? Number(data.get("opset")) : undefined,
    standard: goal === "standard" || undefined,
    freezeWeights: (data.has("freeze") && !byId("freeze").hidden) || undefined,
    ...chosenSizes(model),
  };
}

function showCommand(): void {
  if (opened) show("command", commandFor(opened.files, chosenJob(opened)));
  byId("copy").textContent = "Copy";
}

function checkTargets(): void {
  const sizes = opened && chosenSizes(opened);
  if (!opened || !sizes || byId("choices").hidden) return;
  const { files: checked, targets } = opened;
  show(
    "runtimes",
    targets.map((target) => html`<div id="runtime-${target.name}">${targetRow(target, checked.model.name)}</div>`),
  );
  verdicts.start({ kind: "check", files: checked, sizes }, (reply) => {
    if (reply.kind === "failed") show("runtimes", findingsText(reply.findings, checked.model.name));
    if (reply.kind !== "checked") return;
    const target = targets.find(({ name }) => name === reply.target) as TargetSummary;
    show(`runtime-${target.name}`, targetRow(target, checked.model.name, reply.result));
  });
}

function showResult({ files: written, summary, report }: Extract<Reply, { kind: "rewritten" }>): void {
  const link = (file: File, style: string, label = file.name): Content => {
    downloadUrls.push(URL.createObjectURL(file));
    return html`<a class="${style}" href="${downloadUrls.at(-1)}" download="${file.name}">Download ${label} (${sizeText(file.size)})</a>`;
  };
  const reportFile = new File([report], `${written[0].name.replace(/\.onnx$/, "")}.html`, { type: "text/html" });
  show(
    "result",
    html`<h2 tabindex="-1">Result</h2><div class="card"><div class="actions">
    ${written.map((file) => link(file, "button primary"))}${link(reportFile, "button", "the report")}</div>
    ${written.length > 1 && html`<p>Download both files, and keep them in one folder under these names.</p>`}
    ${terminal(summary.split("\n"))}</div>`,
  );
  byId("result").append(
    ...(new DOMParser().parseFromString(report, "text/html").querySelector("main")?.children ?? []),
  );
  setStatus(undefined, "Done.");
  byId("result").querySelector("h2")?.focus();
}

function rewrite(): void {
  if (!opened) return;
  clearResult();
  setStatus("Rewriting and verifying…");
  work.start({ kind: "rewrite", files: opened.files, job: chosenJob(opened) }, (reply) => {
    if (reply.kind === "failed") showFailure("result", "No model was written", reply);
    if (reply.kind === "rewritten") showResult(reply);
  });
}

function choose(goal: string): void {
  (form.elements.namedItem("goal") as RadioNodeList).value = goal;
  showCommand();
}

const picker = byId<HTMLInputElement>("picker");
picker.addEventListener("change", () => {
  take([...(picker.files ?? [])]);
  picker.value = "";
});
byId("choose").addEventListener("click", () => picker.click());
byId("sample").addEventListener("click", () =>
  take([new File([Uint8Array.from(atob(SAMPLE_MODEL), (byte) => byte.charCodeAt(0))], "encoder.onnx")]),
);
for (const type of ["dragover", "dragleave", "drop"] as const) {
  addEventListener(type, (event) => {
    event.preventDefault();
    byId("drop").classList.toggle("over", type === "dragover");
    if (type === "drop") take([...(event.dataTransfer?.files ?? [])]);
  });
}
byId("cancel").addEventListener("click", () => {
  work.cancel();
  setStatus(undefined, "Cancelled.");
  byId(opened ? "run" : "choose").focus();
});
form.addEventListener("input", showCommand);
form.addEventListener("submit", (event) => {
  event.preventDefault();
  rewrite();
});
byId("target").addEventListener("input", () => choose("target"));
byId("opset").addEventListener("input", () => choose("opset"));
byId("sizes").addEventListener("change", checkTargets);
byId("runtimes").addEventListener("click", (event) => {
  const { target } = (event.target as HTMLElement).dataset;
  if (target === undefined) return;
  byId<HTMLSelectElement>("target").value = target;
  choose("target");
  form.requestSubmit();
});
byId("copy").addEventListener("click", async () => {
  getSelection()?.selectAllChildren(byId("command"));
  // A page from a host without HTTPS has no clipboard; the command is then left selected.
  await navigator.clipboard?.writeText(byId("command").textContent ?? "");
  if (navigator.clipboard) byId("copy").textContent = "Copied";
});
