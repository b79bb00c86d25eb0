import type { Client, wire } from "@sidecar/sdk/browser";
import { button, el, Failure, fill } from "./dom.js";
import { visible, when } from "./text.js";

const PAGE = 50;
const MAX_HITS = 200;

export interface SessionActions {
  open(id: string): Promise<void>;
  create(folder: string): Promise<void>;
}

/** The list of sessions, its search, and the way to a new one. */
export class Sessions {
  readonly failure = new Failure();
  readonly folder = el("input", { spellcheck: false, autocomplete: "off" });
  readonly search = el("input", { type: "search", ariaLabel: "Search sessions", placeholder: "Search sessions" });
  readonly node: HTMLElement;
  current?: string;

  #client: Client;
  #actions: SessionActions;
  #list = el("ul");
  #pages = 1;
  #more = button("Show more", () => this.#load(this.#pages + 1));
  #loads = 0;

  constructor(client: Client, actions: SessionActions) {
    this.#client = client;
    this.#actions = actions;
    const onsubmit = (event: Event) => {
      event.preventDefault();
      void this.failure.during(() => actions.create(this.folder.value.trim()));
    };
    const form = el("form", { onsubmit }, el("label", {}, "Folder", this.folder), el("button", {}, "New session"));
    this.search.oninput = () => this.#load(1);
    this.#more.hidden = true;
    const rows = el("div", { className: "rows" }, this.#list, this.#more);
    this.node = el("nav", { ariaLabel: "Sessions" }, form, this.failure.node, this.search, rows);
  }

  refresh(): void {
    if (this.#client.getState().connection === "connected") void this.#load(this.#pages);
  }

  async #load(pages: number): Promise<void> {
    const load = ++this.#loads;
    const query = this.search.value.trim();
    this.#pages = pages;
    try {
      const { sessions, next_cursor } = query ? await this.#find(query) : await this.#latest(pages);
      if (load !== this.#loads) return;
      const focused = this.#list.querySelector<HTMLButtonElement>(":focus")?.value;
      const rows = sessions.filter((row) => query || row.message_count > 0 || row.title || row.id === this.current);
      fill(
        this.#list,
        rows.length ? rows.map((row) => this.#row(row)) : [el("li", { className: "muted" }, "No session matches.")],
      );
      this.#more.hidden = !next_cursor;
      for (const node of this.#list.querySelectorAll("button")) if (node.value === focused) node.focus();
    } catch (error) {
      await this.failure.during(() => Promise.reject(error));
    }
  }

  #find(query: string): Promise<wire.SearchHits & { next_cursor?: string }> {
    return this.#client.call("session.search", { query, limit: MAX_HITS });
  }

  async #latest(pages: number): Promise<wire.SessionPage> {
    let all = await this.#client.call("session.list", { limit: PAGE });
    for (let page = 1; page < pages && all.next_cursor; page++) {
      const next = await this.#client.call("session.list", { limit: PAGE, cursor: all.next_cursor });
      all = { ...next, sessions: all.sessions.concat(next.sessions) };
    }
    return all;
  }

  #row(row: wire.SessionRow & { snippet?: string }): HTMLElement {
    const facts = [row.running && "working", row.cwd.split(/[/\\]/).at(-1), when(new Date(row.started_at * 1000))];
    const onclick = () => this.failure.during(() => this.#actions.open(row.id));
    const node = el(
      "button",
      { type: "button", value: row.id, onclick, ariaCurrent: String(row.id === this.current) },
      el("span", {}, visible(row.title) || "New session"),
      row.snippet && el("small", { className: "snippet" }, visible(row.snippet)),
      el("small", {}, visible(facts.filter(Boolean).join(" · "))),
    );
    return el("li", {}, node);
  }
}
