import { homedir } from "node:os";
import { sep } from "node:path";
import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";
import { cyan, dim, green, type Paint, plain, red } from "./style.js";

/** Lines for a given width. The text in them is inert already. */
export type Block = (width: number) => string[];

/** ASCII and the TUI's own marks. Measuring anything else needs the segmenter, which is slow. */
const NARROW = /^[ -~·–…•─│]*$/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: styles begin with one
const STYLE = /\x1b\[\d+m/g;
const LONGEST_PROSE = 8000;
let segmenter: Intl.Segmenter | undefined;

export function widthOf(text: string): number {
  const bare = text.replace(STYLE, "");
  return NARROW.test(bare) ? bare.length : stringWidth(bare);
}

export function graphemes(text: string): string[] {
  if (NARROW.test(text) || text.length > LONGEST_PROSE) return [...text]; // Segmenting is quadratic in Node 20.
  segmenter ??= new Intl.Segmenter();
  return Array.from(segmenter.segment(text), ({ segment }) => segment);
}

/** Breaks unstyled text at the last column, and keeps every space. */
export function fold(text: string, width: number): string[] {
  return text.split("\n").flatMap((line) => {
    const rows = [""];
    let used = 0;
    for (const char of graphemes(line)) {
      const columns = widthOf(char);
      if (used > 0 && used + columns > width) {
        rows.push("");
        used = 0;
      }
      rows[rows.length - 1] += char;
      used += columns;
    }
    return rows;
  });
}

/** Breaks text, which may be styled, between words. */
export function wrap(text: string, width: number): string[] {
  return text.split("\n").flatMap((line) => {
    if (line.length > LONGEST_PROSE && !line.includes("\x1b")) return fold(line, width);
    if (widthOf(line) <= width) return line;
    const indent = " ".repeat(Math.min(line.length - line.trimStart().length, width >> 1));
    return hang(indent, wrapAnsi(line, Math.max(width - indent.length, 2), { hard: true }).split("\n"));
  });
}

/** Puts a mark before the first line, and as much space before the others. */
export function hang(mark: string, lines: string[], paint: Paint = plain): string[] {
  const space = " ".repeat(widthOf(mark));
  return lines.map((line, index) => (index ? space : mark) + paint(line));
}

/** Puts as many parts on each line as fit. */
export function flow(parts: string[], separator: string, width: number): string[] {
  const lines: string[] = [];
  for (const part of parts) {
    const joined = lines.length && lines.at(-1) + separator + part;
    if (joined && widthOf(joined) <= width) lines[lines.length - 1] = joined;
    else lines.push(part);
  }
  return lines;
}

export function clip(line: string, width: number): string {
  return widthOf(line) <= width ? line : `${fold(line.slice(0, 4 * width), width - 1)[0]}…`;
}

export function head(lines: string[], most: number, hint = ""): string[] {
  return lines.length <= most
    ? lines
    : [...lines.slice(0, Math.max(most - 1, 0)), dim(`… ${lines.length - most + 1} more lines${hint}`)];
}

export function tail<T>(lines: T[], most: number): T[] {
  return most > 0 ? lines.slice(-most) : [];
}

export function diffLines(lines: string[], width: number): string[] {
  const paintOf = (line: string) =>
    /^(\+\+\+|---) /.test(line) ? dim : ({ "+": green, "-": red, "@": cyan }[line[0] ?? ""] ?? plain);
  return lines.flatMap((line) => fold(line, width).map(paintOf(line)));
}

export function shortPath(path: string): string {
  return (path + sep).startsWith(homedir() + sep) ? `~${path.slice(homedir().length)}` : path;
}
