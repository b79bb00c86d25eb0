import type { AssistantEntry, CallEntry, Entry, SessionState } from "@sidecar/sdk";
import type { Terminal } from "../terminal.js";
import { oneLine } from "../text/inert.js";
import { type Block, clip, tail } from "../text/layout.js";
import { Markdown } from "../text/markdown.js";
import { dim, red, yellow } from "../text/style.js";
import { gap, input, note, runningCall, settledCall } from "../view/entries.js";

const REPLAYED = 50;
const NOTICES = { error: red, warn: yellow, interrupted: yellow, status: dim, process: dim, compacting: dim };

/** Prints a session's entries as they settle, and a reply's lines as they end. */
export class Transcript {
  verbose = "all";
  showReasoning = false;
  lastCall?: CallEntry;

  #terminal: Terminal;
  #messages: readonly Entry[] = [];
  #snapshot = 0;
  #ownCommand = false;
  #reply?: { markdown: Markdown; printed: string };

  constructor(terminal: Terminal) {
    this.#terminal = terminal;
  }

  follow({ messages, live, snapshot }: SessionState): void {
    let from = this.#messages.length;
    if (snapshot.count !== this.#snapshot) {
      const unseen = firstUnseen(this.#messages, messages);
      from = Math.max(unseen, messages.length - REPLAYED);
      if (from > unseen) this.#terminal.print(gap, note(`… ${from - unseen} earlier messages; /export has them all`));
      if (snapshot.reason === "restarted") this.#reply = undefined;
    }
    this.#snapshot = snapshot.count;
    this.#messages = messages;
    for (const entry of messages.slice(from)) this.#settle(entry);
    for (const entry of live) if (entry.kind === "assistant") this.#stream(entry, entry.text.lastIndexOf("\n") + 1);
  }

  /** What is still changing. */
  live({ live }: SessionState, width: number, height: number): string[] {
    const lines = live.flatMap((entry) => {
      if (entry.kind === "call") return ["", ...runningCall(entry, width)];
      if (!entry.text) return ["", dim(clip(oneLine(entry.reasoning.slice(4 - width)), width))];
      const { markdown, printed } = this.#reply ?? { markdown: new Markdown(), printed: "" };
      return [...(printed ? [] : [""]), ...markdown.preview(entry.text.slice(printed.length), width)];
    });
    return tail(lines, height);
  }

  #settle(entry: Entry): void {
    const print = (block: Block) => this.#terminal.print(gap, block);
    if (entry.kind === "user" && !entry.via) this.#ownCommand = entry.text.startsWith("!");
    if (entry.kind === "assistant") {
      // The host's final text may differ from what was streamed.
      if (!entry.text.startsWith(this.#reply?.printed.trimEnd() ?? "")) this.#reply = undefined;
      this.#stream(entry, entry.text.trimEnd().length);
      this.#terminal.print(...(this.#reply?.markdown.end() ?? []));
      this.#reply = undefined;
    } else if (entry.kind === "call") {
      this.lastCall = entry;
      print(settledCall(entry, this.verbose, this.#ownCommand));
    } else if (entry.kind === "notice") print(note(entry.text, NOTICES[entry.level]));
    else print(entry.via === "host" ? note(entry.text) : input(entry.text, entry.via && "↳ "));
  }

  #stream({ text, reasoning }: AssistantEntry, end: number): void {
    if (end <= (this.#reply?.printed.length ?? 0)) return;
    if (!this.#reply && reasoning && this.showReasoning) this.#terminal.print(gap, note(reasoning.trim()));
    if (!this.#reply) this.#terminal.print(gap);
    this.#reply ??= { markdown: new Markdown(), printed: "" };
    const lines = text.slice(this.#reply.printed.length, end).replace(/\n$/, "").split("\n");
    for (const line of lines) this.#terminal.print(...this.#reply.markdown.add(line));
    this.#reply.printed = text.slice(0, end);
  }
}

/** Each printed entry accounts for one of the snapshot's, since a new reply may repeat an old one's words. */
function firstUnseen(printed: readonly Entry[], messages: readonly Entry[]): number {
  const counts = new Map<string, number>();
  for (const each of printed.map(signature)) counts.set(each, (counts.get(each) ?? 0) + 1);
  let unseen = 0;
  for (const [at, each] of messages.map(signature).entries()) {
    const left = counts.get(each);
    if (!left) continue;
    counts.set(each, left - 1);
    unseen = at + 1;
  }
  return unseen;
}

/** Tells an entry that was printed from one that is new, in a snapshot whose keys are all new. */
function signature(entry: Entry): string {
  return `${entry.kind} ${entry.kind === "call" ? entry.toolId : entry.text}`;
}
