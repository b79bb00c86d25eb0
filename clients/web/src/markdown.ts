import { diffView } from "./diff.js";
import { el, fill } from "./dom.js";
import { inline } from "./inline.js";
import { visible } from "./text.js";

const FENCE = /^( *)(`{3,}|~{3,}(?!~))([^`]*)$/;
const HEADING = /^(#{1,6}) (.*)/;
const RULE = /^ {0,3}(-{3,}|\*{3,}|_{3,}) *$/;
const QUOTE = /^ {0,3}> ?/;
const ITEM = /^( *)([-*+]|\d{1,9}[.)]) +/;
const TABLE_RULE = /^[ :|]*-[ :|-]*$/;
const MAX_DEPTH = 12;

/** A node, and the number of the line after it. */
type Block = [node: HTMLElement, end: number];

/** Shows a text that grows. Only its last two blocks can still change, so only those are built again. */
export class Markdown {
  readonly node = el("div", { className: "markdown" });
  #settledLength = 0;
  #open: HTMLElement[] = [];

  constructor(text = "") {
    this.show(text);
  }

  show(text: string): void {
    const lines = text.slice(this.#settledLength).split("\n");
    const shown = lines.map((line) => visible(line.replace(/\r$/, "")));
    const parsed = blocks(shown, 0);
    for (const node of this.#open) node.remove();
    for (const [node] of parsed) this.node.append(node);
    this.#open = parsed.slice(-2).map(([node]) => node);
    for (const line of lines.slice(0, parsed.at(-3)?.[1] ?? 0)) this.#settledLength += line.length + 1;
  }
}

function blocks(lines: string[], depth: number): Block[] {
  const found: Block[] = [];
  for (let at = 0; at < lines.length; ) {
    const next = lines[at]?.trim() ? block(lines, at, depth) : undefined;
    if (next) found.push(next);
    at = next?.[1] ?? at + 1;
  }
  return found;
}

function block(lines: string[], at: number, depth: number): Block {
  const line = lines[at] ?? "";
  const [, indent = "", fence, language = ""] = FENCE.exec(line) ?? [];
  if (fence) {
    const end = until(lines, at + 1, (next) => next.trim().startsWith(fence) && /^(`+|~+)$/.test(next.trim()));
    const code = lines.slice(at + 1, end).map((next) => outdent(next, indent.length));
    return [language.trim() === "diff" ? diffView(code.join("\n")) : el("pre", {}, code.join("\n")), end + 1];
  }
  const [, level, heading = ""] = HEADING.exec(line) ?? [];
  if (level) return [el(level.length < 3 ? "h2" : "h3", {}, inline(heading)), at + 1];
  if (RULE.test(line)) return [el("hr"), at + 1];
  if (QUOTE.test(line) && depth < MAX_DEPTH) {
    const end = until(lines, at, (next) => !QUOTE.test(next));
    const quoted = lines.slice(at, end).map((next) => next.replace(QUOTE, ""));
    return [nested(el("blockquote"), quoted, depth), end];
  }
  if (ITEM.test(line) && depth < MAX_DEPTH) return list(lines, at, depth);
  if (startsTable(lines, at)) return table(lines, at);
  const starts = [FENCE, HEADING, RULE, QUOTE, ITEM];
  const end = until(
    lines,
    at + 1,
    (next, i) => !next.trim() || starts.some((start) => start.test(next)) || startsTable(lines, i),
  );
  return [el("p", {}, inline(lines.slice(at, end).join("\n"))), end];
}

function until(lines: string[], from: number, ends: (line: string, at: number) => boolean): number {
  let at = from;
  while (at < lines.length && !ends(lines[at] ?? "", at)) at++;
  return at;
}

function outdent(line: string, width: number): string {
  return line.slice(Math.min(width, line.length - line.trimStart().length));
}

function nested(parent: HTMLElement, lines: string[], depth: number): HTMLElement {
  for (const [node] of blocks(lines, depth + 1)) parent.append(node);
  return parent;
}

function list(lines: string[], from: number, depth: number): Block {
  const numberOf = (item: RegExpExecArray | null) => Number.parseInt(item?.[2] ?? "", 10);
  let at = from;
  let item = ITEM.exec(lines[at] ?? "");
  const bulleted = Number.isNaN(numberOf(item));
  const node = bulleted ? el("ul") : el("ol", { start: numberOf(item) });
  while (item && Number.isNaN(numberOf(item)) === bulleted) {
    const [marker, indent = ""] = item;
    const end = until(lines, at + 1, (next) => next.trim() !== "" && !next.startsWith(`${indent}  `));
    const rest = lines.slice(at + 1, end).map((next) => outdent(next, marker.length));
    node.append(nested(el("li"), [lines[at]?.slice(marker.length) ?? "", ...rest], depth));
    at = end;
    item = ITEM.exec(lines[at] ?? "");
  }
  return [node, at];
}

function startsTable(lines: string[], at: number): boolean {
  const rule = lines[at + 1] ?? "";
  return Boolean(lines[at]?.includes("|")) && rule.includes("|") && TABLE_RULE.test(rule);
}

function table(lines: string[], at: number): Block {
  const row = (line: string, tag: "th" | "td") => {
    const cells = line.trim().replace(/^\||\|$/g, "");
    const node = el("tr");
    fill(
      node,
      cells.split(/(?<!\\)\|/).map((cell) => el(tag, {}, inline(cell.trim().replaceAll("\\|", "|")))),
    );
    return node;
  };
  const end = until(lines, at + 2, (next) => !next.includes("|"));
  const node = el("table", {}, row(lines[at] ?? "", "th"));
  for (const line of lines.slice(at + 2, end)) node.append(row(line, "td"));
  return [el("div", { className: "table" }, node), end];
}
