import { type Key, keyReader } from "./input/keys.js";
import type { Block } from "./text/layout.js";

const { stdin, stdout } = process;
const REPORT_PASTE_AND_FOCUS = "\x1b[?2004h\x1b[?1004h";
const STOP_REPORTING = "\x1b[?2004l\x1b[?1004l\x1b[?25h";
const KEPT_BLOCKS = 300;

/** The keyboard, the bell and the scrollback. What has settled is printed once, and costs nothing afterwards. */
export class Terminal {
  /** Another program has the terminal, and nothing may be drawn. */
  lent = false;

  #focused = false;
  #unprinted: Block[] = [];
  #recent: Block[] = [];

  /** One column is left free, since terminals disagree about a line that fills the last. */
  get width(): number {
    return Math.max((stdout.columns || 80) - 1, 16);
  }

  get height(): number {
    return stdout.rows || 24;
  }

  listen(press: (key: Key) => void): void {
    const read = keyReader((key) => {
      if (key.name === "focus" || key.name === "blur") this.#focused = key.name === "focus";
      else press(key);
    });
    stdin.setEncoding("utf8").on("data", read);
    process.on("exit", () => stdout.write(STOP_REPORTING));
    this.#take();
  }

  async lend<T>(use: () => Promise<T>): Promise<T> {
    this.lent = true;
    stdin.setRawMode(false).pause();
    stdout.write(STOP_REPORTING);
    try {
      return await use();
    } finally {
      this.#take();
    }
  }

  /** Rings, and asks for a desktop notice, unless the window is known to have the focus. */
  notify(what: "needs your answer" | "is done"): void {
    if (!this.#focused) stdout.write(`\x1b]9;sidecar ${what}\x1b\\\x07`);
  }

  print(...blocks: Block[]): void {
    this.#unprinted.push(...blocks);
  }

  takeUnprinted(): string {
    const blocks = this.#unprinted.splice(0);
    if (blocks.length) this.#recent = this.#recent.concat(blocks).slice(-KEPT_BLOCKS);
    return asText(blocks.flatMap((block) => block(this.width)));
  }

  /** Clears the screen, and fills up to `height` rows with the end of what was printed, wrapped anew. */
  reprinted(height: number): string {
    let lines: string[] = [];
    for (const block of this.#recent.toReversed()) if (lines.length < height) lines = block(this.width).concat(lines);
    // Erasing all at once would make tmux copy the screen into its history.
    return `\x1b[2;1H\x1b[J\x1b[H\x1b[2K${asText(lines.slice(Math.max(lines.length - height, 0)))}`;
  }

  #take(): void {
    this.lent = false;
    stdin.setRawMode(true).resume();
    stdout.write(`${REPORT_PASTE_AND_FOCUS}\x1b[?25l`);
  }
}

function asText(lines: string[]): string {
  return lines.map((line) => `${line}\n`).join("");
}
