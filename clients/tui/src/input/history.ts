import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { home } from "../host/attach.js";

const FILE = join(home, "tui-history.jsonl");
const KEPT = 1000;
const LONGEST = 20_000;

/** Earlier inputs, of all sessions. It is a convenience: without its file, it lasts until the exit. */
export class History {
  #entries = load();
  #back = 0;
  #draft = "";

  add(text: string): void {
    this.#back = 0;
    if (text === this.#entries.at(-1)) return;
    this.#entries.push(text);
    try {
      if (text.length <= LONGEST && !text.startsWith(" ")) appendFileSync(FILE, encode(text), { mode: 0o600 });
    } catch {}
  }

  /** Gives the text to show in place of `shown`. The draft comes back after the newest entry. */
  step(by: 1 | -1, shown: string): string {
    const back = this.#back + by;
    if (back < 0 || back > this.#entries.length) return shown;
    if (!this.#back) this.#draft = shown;
    this.#back = back;
    return this.#entries[this.#entries.length - back] ?? this.#draft;
  }
}

function encode(text: string): string {
  return `${JSON.stringify(text)}\n`;
}

function load(): string[] {
  try {
    const lines = readFileSync(FILE, "utf8").split("\n");
    const entries = lines.slice(-KEPT - 1).flatMap(decode);
    if (lines.length > 2 * KEPT) writeFileSync(FILE, entries.map(encode).join(""));
    return entries;
  } catch {
    return [];
  }
}

function decode(line: string): string[] {
  try {
    return [String(JSON.parse(line))];
  } catch {
    return [];
  }
}
