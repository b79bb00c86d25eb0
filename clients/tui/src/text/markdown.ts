import { Lexer, type MarkedToken, type Token } from "marked";
import { inert } from "./inert.js";
import { type Block, fold, hang, widthOf, wrap } from "./layout.js";
import { bold, cyan, dim, italic, struck, underline } from "./style.js";

const LONGEST_STYLED = 4000;

/** Renders Markdown a line at a time, so that a finished line is never looked at again. Only a table waits for its end. */
export class Markdown {
  #fence?: string;
  #table: string[] = [];

  /** Takes a whole line, and gives what is final now. */
  add(raw: string): Block[] {
    const line = inert(raw);
    if (!this.#fence && /^\s*\|/.test(line)) {
      this.#table.push(line);
      return [];
    }
    const blocks = this.end();
    const [, fence, label = ""] = /^\s*(`{3,}(?!.*`)|~{3,})(.*)$/.exec(line.slice(0, 200)) ?? [];
    if (fence && !this.#fence) {
      this.#fence = fence;
      return label ? [...blocks, (width) => fold(label, width).map(dim)] : blocks;
    }
    if (this.#fence && fence?.startsWith(this.#fence) && !label.trim()) this.#fence = undefined;
    else blocks.push(this.#line(line));
    return blocks;
  }

  end(): Block[] {
    const rows = this.#table.splice(0);
    return rows.length ? [table(rows)] : [];
  }

  /** What is not final yet: the end of an open table, and the line that is being written. */
  preview(partial: string, width: number): string[] {
    const rows = this.#table.length > 40 ? [...this.#table.slice(0, 2), ...this.#table.slice(-38)] : this.#table;
    return [
      ...(rows.length ? table(rows)(width) : []),
      ...(partial ? this.#line(inert(partial.slice(-LONGEST_STYLED)))(width) : []),
    ];
  }

  #line(line: string): Block {
    return this.#fence ? (width) => hang("  ", fold(line, width - 2), cyan) : (width) => prose(line, width);
  }
}

function prose(line: string, width: number): string[] {
  if (line.length > LONGEST_STYLED) return wrap(line, width);
  const [, title] = /^#{1,6} +(.*)/.exec(line) ?? [];
  if (title) return wrap(bold(underline(inline(title))), width);
  if (/^ {0,3}([-*_])( *\1){2,} *$/.test(line)) return [dim("─".repeat(Math.min(width, 40)))];
  const [, quote] = /^ *> ?(.*)/.exec(line) ?? [];
  if (quote !== undefined && width > 10) return prose(quote, width - 2).map((row) => dim("│ ") + row);
  const [, indent, marker, item = ""] = /^( {0,16})([-*+]|\d{1,9}[.)]) +(.*)/.exec(line) ?? [];
  if (!marker) return wrap(inline(line), width);
  const mark = `${indent}${marker.length > 1 ? marker : "•"} `;
  return hang(mark, wrap(inline(item), width - mark.length));
}

function inline(text: string): string {
  return text.length <= LONGEST_STYLED && /[*_`~[\\]/.test(text) ? spans(Lexer.lexInline(text)) : text;
}

function spans(tokens: Token[]): string {
  return (tokens as MarkedToken[]).map(span).join("");
}

function span(token: MarkedToken): string {
  switch (token.type) {
    case "strong":
      return bold(spans(token.tokens));
    case "em":
      return italic(spans(token.tokens));
    case "del":
      return token.raw.startsWith("~~") ? struck(spans(token.tokens)) : token.raw;
    case "codespan":
      return cyan(token.text) === token.text ? token.raw : cyan(token.text);
    case "link":
      return token.raw.startsWith("[") ? `${underline(spans(token.tokens))} ${dim(`(${token.href})`)}` : token.raw;
    case "escape":
      return token.text;
    default:
      return token.raw;
  }
}

/** A table that is too wide for the terminal is shown a row at a time, each cell beside its heading. */
function table(lines: string[]): Block {
  if (!/^[\s|:-]+$/.test(lines[1] ?? "")) return (width) => lines.flatMap((line) => prose(line, width));
  const cellsOf = (line: string) =>
    line
      .trim()
      .replace(/^\||(?<!\\)\|$/g, "")
      .split(/(?<!\\)\|/)
      .map((cell) => inline(cell.trim().replaceAll("\\|", "|")));
  const [headings = [], , ...rows] = lines.map(cellsOf);
  const widths: number[] = [];
  for (const row of [headings, ...rows])
    for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, widthOf(cell));
  const total = widths.reduce((sum, each) => sum + each + 2, -2);
  const align = (row: string[]) => row.map((cell, at) => cell + " ".repeat((widths[at] ?? 0) - widthOf(cell))).join("  ");
  return (width) =>
    total <= width
      ? [bold(align(headings)), dim(widths.map((each) => "─".repeat(each)).join("  ")), ...rows.map(align)]
      : rows.flatMap((row) =>
          hang("• ", wrap(row.map((cell, at) => `${bold(headings[at] ?? "")}: ${cell}`).join("\n"), width - 2)),
        );
}
