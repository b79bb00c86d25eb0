import type { CallEntry } from "@sidecar/sdk";
import { inert, oneLine, outputLines } from "../text/inert.js";
import { type Block, clip, diffLines, fold, hang, head, tail, wrap } from "../text/layout.js";
import { bold, cyan, dim, green, type Paint, red, yellow } from "../text/style.js";

const SHOWN_OUTPUT = 8;
const SHOWN_OWN_OUTPUT = 200;
const SHOWN_DIFF = 40;
const SHOWN_INPUT = 30;
const MORE = "; Ctrl-O shows them";

export const gap: Block = () => [""];

export function note(text: string, paint: Paint = dim): Block {
  return (width) => wrap(inert(text), width).map(paint);
}

/** What a slash command said, which may end in a diff. */
export function report(text: string): Block {
  const lines = inert(text).trimEnd().split("\n");
  const diffAt = lines.findIndex((line) => line.startsWith("diff --git "));
  const diff = diffAt < 0 ? [] : lines.splice(diffAt);
  return (width) => hang("  ", [...lines.flatMap((line) => columns(line, width - 2)), ...diffLines(diff, width - 2)]);
}

/** In a line of two columns, the second wraps within itself, or goes below the first. */
function columns(line: string, width: number): string[] {
  const [, first, second = ""] = /^(\S.{0,60}? {2,})(\S.*)/.exec(line) ?? [];
  if (!first || line.length <= width) return wrap(line, width);
  if (first.length + 28 <= width) return hang(first, wrap(second, width - first.length));
  return [...wrap(first.trimEnd(), width), ...hang("    ", wrap(second, width - 4))];
}

export function input(text: string, mark = "> "): Block {
  const lines = inert(text).split("\n");
  return (width) => {
    const shown = lines.slice(0, SHOWN_INPUT).map((line) => clip(line, SHOWN_INPUT * width));
    const rest = lines.length > SHOWN_INPUT ? [dim(`  … ${lines.length - SHOWN_INPUT} more lines`)] : [];
    return [...hang(cyan(mark), wrap(shown.join("\n"), width - 2), bold), ...rest];
  };
}

/** `verbose` is the session's setting of that name. The output of the user's own command is what they asked for. */
export function settledCall(call: CallEntry, verbose: string, own = false): Block {
  const whole = verbose === "verbose";
  const { output, failure, blocked } = readResult(call, whole);
  const most = (usual: number) => (whole ? Infinity : verbose === "all" || own ? usual : 0);
  const lines = outputLines(output);
  const shown = tail(lines, most(own ? SHOWN_OWN_OUTPUT : SHOWN_OUTPUT));
  const diff = outputLines(call.diff ?? (failure ? "" : written(call))).filter(
    (line, at) => at > 1 || !/^(---|\+\+\+) /.test(line),
  );
  const hidden = (all: number, some: number, where: string) =>
    some && all > some ? [dim(`… ${all - some} ${where} lines${MORE}`)] : [];
  return (width) => {
    const room = width - 4;
    const body = [
      ...hidden(lines.length, shown.length, "earlier"),
      ...shown.flatMap((line) => (whole || own ? fold(line, room) : clip(line, room))),
      ...diffLines(diff.slice(0, most(SHOWN_DIFF)), room),
      ...hidden(diff.length, most(SHOWN_DIFF), "more"),
      ...(failure ? head(wrap(inert(failure), room).map(blocked ? yellow : red), most(SHOWN_OUTPUT) || 2, MORE) : []),
    ];
    return [headline(call, blocked ? yellow("⊘") : failure ? red("✗") : green("✓"), width), ...body.map(inset)];
  };
}

export function runningCall(call: CallEntry, width: number): string[] {
  const lines = tail(outputLines(call.output.slice(-4000)), SHOWN_OUTPUT);
  return [headline(call, cyan("●"), width), ...lines.map((line) => inset(clip(line, width - 4)))];
}

/** A whole file's result has no diff. */
function written({ name, args }: CallEntry): string {
  const { content } = fields(args);
  return name === "write_file" && typeof content === "string" ? `+${content.trimEnd().replaceAll("\n", "\n+")}` : "";
}

function inset(line: string): string {
  return dim("  │ ") + line;
}

function headline(call: CallEntry, mark: string, width: number): string {
  const name = clip(`${call.parentId ? "↳ " : ""}${oneLine(call.name)}`, width >> 1);
  const took = (call.seconds ?? 0) >= 1 ? ` ${call.seconds?.toFixed(1)}s` : "";
  const args = fields(call.args);
  const firstText = Object.values(args).find((value) => typeof value === "string");
  const subject = oneLine(String(args.command ?? args.pattern ?? args.path ?? firstText ?? call.context));
  return `${mark} ${bold(name)} ${clip(subject, width - name.length - took.length - 3)}${dim(took)}`;
}

function fields(value: unknown): Record<string, unknown> {
  return typeof value === "object" && value ? (value as Record<string, unknown>) : {};
}

/** Of a structured result only `output` is for people; the rest is shown on request. */
function readResult({ result, resultText = "", isError }: CallEntry, whole: boolean) {
  const { output, error, exit_code, status, reason } = fields(result);
  if (status === "blocked") {
    const why = reason === "denied" || reason === "interrupted" ? reason : String(error).split(" Do not retry")[0];
    return { output: "", failure: `Not run: ${why}`, blocked: true };
  }
  const failure = error ? String(error) : exit_code ? `exit code ${exit_code}` : isError ? resultText : "";
  if (typeof output === "string") return { output, failure };
  if (typeof result === "string") return { output: failure ? "" : result, failure };
  const listed = Object.entries(whole ? fields(result) : {});
  return {
    output: listed.map(([key, value]) => `${key}: ${typeof value === "string" ? value : JSON.stringify(value)}`).join("\n"),
    failure,
  };
}
