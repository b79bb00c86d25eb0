import type { Client, wire } from "@sidecar/sdk";
import { Editor } from "../input/editor.js";
import type { Key } from "../input/keys.js";
import { oneLine } from "../text/inert.js";
import { clip, hang, shortPath } from "../text/layout.js";
import { bold, cyan, dim } from "../text/style.js";
import type { Chat } from "./chat.js";
import { around, cycle, type Dialog, STEPS } from "./dialog.js";

/** Lists the latest sessions, and has the host search all of them. */
export class Picker implements Dialog {
  #chat: Chat;
  #client: Client;
  #query = new Editor();
  #rows?: (wire.SessionRow & { snippet?: string })[];
  #selected = 0;
  #searched: Promise<void> = Promise.resolve();

  constructor(chat: Chat, client: Client, query: string) {
    this.#chat = chat;
    this.#client = client;
    this.#query.set(query);
    this.#search();
  }

  press(key: Key): void {
    const step = STEPS[key.name];
    if (step) this.#selected = cycle(this.#selected, step, this.#rows?.length ?? 0);
    else if (key.name === "enter") this.#chat.attempt(() => this.#open());
    else if (this.#query.press(key)) this.#search();
  }

  lines(width: number, height: number): string[] {
    const rows = (this.#rows ?? []).map((row, at) => {
      const title = clip(oneLine(row.title) || "(no title)", width - 2);
      const facts = [
        row.running && "running",
        age(row.started_at),
        `${row.message_count} messages`,
        row.snippet || shortPath(row.cwd),
      ];
      const details = dim(`  ${clip(oneLine(facts.filter(Boolean).join(" · ")), width - 2)}`);
      return [at === this.#selected ? cyan(`❯ ${title}`) : `  ${title}`, details];
    });
    return [
      ...hang(bold("Search sessions: "), this.#query.rows(Math.max(width - 17, 4), 1, true)),
      ...(this.#rows?.length === 0
        ? [dim("  None found.")]
        : around(rows, this.#selected, Math.min((height - 2) >> 1, 8)).flat()),
      dim(clip("↑↓ choose · Enter opens · Esc closes", width)),
    ];
  }

  async #open(): Promise<void> {
    await this.#searched;
    const row = this.#rows?.[this.#selected];
    if (row && this.#chat.dialog === this) await this.#chat.switchTo(row.id);
  }

  /** Searches run one at a time, and those that typing has overtaken are left out. */
  #search(): void {
    const query = this.#query.text.trim();
    const search = async () => {
      if (query !== this.#query.text.trim()) return;
      const { sessions } = await (query ? this.#client.call("session.search", { query }) : this.#client.call("session.list", {}));
      this.#rows = sessions.filter(({ message_count }) => message_count > 0);
      this.#selected = 0;
    };
    this.#searched = this.#searched.then(() => this.#chat.attempt(search));
  }
}

function age(seconds: number): string {
  const minutes = Math.max(0, Math.round((Date.now() / 1000 - seconds) / 60));
  if (minutes < 120) return `${minutes} min ago`;
  return minutes < 48 * 60 ? `${Math.round(minutes / 60)} hours ago` : `${Math.round(minutes / 1440)} days ago`;
}
