import type { Session, wire } from "@sidecar/sdk";
import type { Editor } from "../input/editor.js";
import type { Key } from "../input/keys.js";
import { oneLine } from "../text/inert.js";
import { clip, widthOf } from "../text/layout.js";
import { cyan, dim } from "../text/style.js";
import { LOCAL } from "./commands.js";
import { around, cycle, STEPS } from "./dialog.js";

/** The host's offers for the slash command or the @path before the cursor. */
export class Completion {
  #editor: Editor;
  #offer?: { before: string; from: number; items: wire.Completion[] };
  #selected = -1;

  constructor(editor: Editor) {
    this.#editor = editor;
  }

  get items(): wire.Completion[] {
    return this.#offer?.before === this.#editor.before ? this.#offer.items : [];
  }

  async update(session: Session): Promise<void> {
    const { before } = this.#editor;
    const word = /(?:^|\s)(@\S*)$/.exec(before.slice(-500))?.[1];
    let offer: { from: number; items: wire.Completion[] };
    if (word) offer = { from: before.length - word.length, items: (await session.call("complete.path", { word })).items };
    else if (/^\/[\w-]*( \S*)?$/.test(before)) {
      const { items, replace_from: from } = await session.call("complete.slash", { text: before });
      const local = Object.entries(LOCAL).filter(([name]) => `/${name}`.startsWith(before));
      offer = { from, items: [...local.map(([text, { help }]) => ({ text, display: `/${text}`, meta: help })), ...items] };
    } else return;
    if (before !== this.#editor.before || before === this.#offer?.before) return;
    this.#offer = { before, ...offer };
    this.#selected = -1;
  }

  /** Says whether the key was for the list. Enter is only once an item has been chosen. */
  press({ name }: Key): boolean {
    const { items } = this;
    const item = items[Math.max(this.#selected, 0)];
    if (!item || !this.#offer) return false;
    if (STEPS[name]) this.#selected = cycle(this.#selected, STEPS[name], items.length);
    else if (name === "escape") this.#offer.items = [];
    else if (name === "tab" || (name === "enter" && this.#selected >= 0)) {
      this.#editor.before = this.#offer.before.slice(0, this.#offer.from) + item.text + (item.text.endsWith("/") ? "" : " ");
    } else return false;
    return true;
  }

  lines(width: number, height: number): string[] {
    // The last offer stays while the next is on its way, so that the list does not flicker.
    const { before = "", items = [] } = this.#offer ?? {};
    if (!this.#editor.before.startsWith(before) || /\s/.test(this.#editor.before.slice(before.length))) return [];
    const names = items.map(({ display }) => clip(oneLine(display), width - 8));
    const column = Math.max(...names.map(widthOf)) + 2;
    const rows = names.map((name, at) => {
      const help = " ".repeat(column - widthOf(name)) + dim(clip(oneLine(items[at]?.meta ?? ""), width - column - 2));
      return (at === this.#selected ? cyan(`❯ ${name}`) : `  ${name}`) + help;
    });
    return around(rows, this.#selected, height);
  }

  clear(): void {
    this.#offer = undefined;
  }
}
