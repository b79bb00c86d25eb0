import { spelled } from "../text/inert.js";
import { fold, graphemes, widthOf } from "../text/layout.js";
import { inverse } from "../text/style.js";
import type { Key } from "./keys.js";

/** How much text around the cursor is looked at, so that a key costs the same after a huge paste. */
const NEAR = 2000;

/** Text with a cursor. */
export class Editor {
  before = "";
  after = "";
  #killed = "";

  get text(): string {
    return this.before + this.after;
  }

  set(text: string): void {
    this.before = text;
    this.after = "";
  }

  /** Says whether the key was one for editing. Up in the first line and down in the last are not. */
  press({ name, text }: Key): boolean {
    const { before, after } = this;
    const lineStart = before.lastIndexOf("\n") + 1;
    const column = before.length - lineStart;
    const toLineEnd = after.includes("\n") ? after.indexOf("\n") : after.length;
    const charBack = () => graphemes(before.slice(-32)).at(-1)?.length ?? 0;
    const charOn = () => graphemes(after.slice(0, 32))[0]?.length ?? 0;
    const wordBack = () => /\S*\s*$/.exec(before.slice(-200))?.[0].length ?? 0;
    switch (name) {
      case "text":
      case "paste":
        return this.#insert(text);
      case "newline":
        return this.#insert("\n");
      case "ctrl-y":
        return this.#insert(this.#killed);
      case "backspace":
        return this.#remove(charBack(), 0);
      case "delete":
      case "ctrl-d":
        return this.#remove(0, charOn());
      case "ctrl-w":
        return this.#kill(wordBack(), 0);
      case "ctrl-u":
        return this.#kill(column, 0);
      case "ctrl-k":
        return this.#kill(0, toLineEnd || 1);
      case "left":
      case "ctrl-b":
        return this.#move(-charBack());
      case "right":
      case "ctrl-f":
        return this.#move(charOn());
      case "alt-b":
        return this.#move(-wordBack());
      case "alt-f":
        return this.#move(/^\s*\S*/.exec(after)?.[0].length ?? 0);
      case "ctrl-a":
        return this.#move(-column);
      case "ctrl-e":
        return this.#move(toLineEnd);
      case "up": {
        if (!lineStart) return false;
        const above = before.slice(before.slice(0, lineStart - 1).lastIndexOf("\n") + 1, lineStart - 1);
        return this.#move(offsetAt(above, before.slice(lineStart)) - above.length - 1 - column);
      }
      case "down": {
        const below = after.split("\n", 2)[1];
        return below !== undefined && this.#move(toLineEnd + 1 + offsetAt(below, before.slice(lineStart)));
      }
      default:
        return false;
    }
  }

  /** At most `height` rows, with the cursor's among them. */
  rows(width: number, height: number, focused: boolean): string[] {
    const above = fold(spelled(this.before.slice(-NEAR)), width);
    const rest = spelled(this.after.slice(0, NEAR));
    const next = rest[0] === "\n" ? "" : (graphemes(rest.slice(0, 32))[0] ?? "");
    const start = widthOf(above.at(-1) + (next || " ")) > width ? "" : (above.pop() ?? "");
    const [row = "", ...below] = fold(start + rest, width);
    const current = focused ? start + inverse(next || " ") + row.slice(start.length + next.length) : row;
    const first = Math.max(0, above.length + 1 + Math.min(below.length, height >> 1) - height);
    return [...above, current, ...below].slice(first, first + height);
  }

  #insert(text: string): true {
    this.before += text;
    return true;
  }

  #remove(back: number, on: number): true {
    this.before = this.before.slice(0, this.before.length - back);
    this.after = this.after.slice(on);
    return true;
  }

  #kill(back: number, on: number): true {
    this.#killed = this.before.slice(this.before.length - back) + this.after.slice(0, on);
    return this.#remove(back, on);
  }

  #move(by: number): true {
    const { text } = this;
    this.before = text.slice(0, this.before.length + by);
    this.after = text.slice(this.before.length);
    return true;
  }
}

/** Where in `line` the cursor stands under or over the end of `lead`. */
function offsetAt(line: string, lead: string): number {
  return graphemes(line).slice(0, graphemes(lead).length).join("").length;
}
