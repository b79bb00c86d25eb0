// Turns samples into a Markdown table of medians, ranges and ratios.
import { median } from "./timing.mjs";

const ROWS = {
  coldStart: "Spawn to first session (ms)",
  firstTurn: "Spawn to end of first tool turn (ms)",
  idlePss: "Idle PSS (MiB)",
  idleAnon: "Idle PSS, anonymous part (MiB)",
  idleWakeUps: "Idle wake-ups per second",
  emptyTurn: "Empty turn (ms)",
  toolCall: "Per tool call (ms)",
  toolCpu: "CPU per tool call (ms)",
  deltaRate: "Streaming (deltas/s)",
  interruptTurn: "Interrupt to turn ended (ms)",
  interruptAll: "Interrupt to turn ended and command gone (ms)",
  interruptSurvivor: "Command survives interrupt",
  orphan: "Command survives SIGKILL of sidecar",
  concurrentWall: "50 sessions, wall time (ms)",
  concurrentPss: "50 sessions, PSS (MiB)",
  installed: "Installed size (MiB)",
};

const format = (value) => (value >= 100 ? Math.round(value) : Number(value.toPrecision(3))).toLocaleString("en-US");
const isNumeric = (values) => typeof values?.[0] === "number";

function cell(values) {
  if (!values) return "n/a";
  if (!isNumeric(values)) return `${values.filter(Boolean).length} of ${values.length}`;
  const range = values.length > 1 ? ` (${format(Math.min(...values))}–${format(Math.max(...values))})` : "";
  return format(median(values)) + range;
}

const ratio = (values, base) =>
  isNumeric(values) && isNumeric(base) && median(base) > 0 ? `${format(median(values) / median(base))}×` : "";

export function report({ runs, floor, load, products }) {
  const [base, ...others] = products;
  const header = ["", ...products.map((p) => `${p.name} ${p.version}`), ...others.map((p) => `${p.name} / ${base.name}`)];
  const rows = Object.entries(ROWS).map(([key, label]) => [
    label,
    ...products.map((p) => cell(p.samples[key])),
    ...others.map((p) => ratio(p.samples[key], base.samples[key])),
  ]);
  const widths = header.map((_, column) => Math.max(...[header, ...rows].map((row) => row[column].length)));
  const table = [header, widths.map((width) => "-".repeat(width)), ...rows];
  return [
    ...table.map((row) => `| ${row.map((text, column) => text.padEnd(widths[column])).join(" | ")} |`),
    "",
    `Median (min–max) of ${runs} runs. Floor per tool call, a bare \`bash -c true\`: ${cell(floor)} ms.`,
    `Load average at the start of each run: ${cell(load)}.`,
    ...products.flatMap((p) => p.errors.map((error) => `Failed, ${p.name}: ${error}`)),
  ].join("\n");
}
