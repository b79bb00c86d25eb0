import type { Session, wire } from "@sidecar/sdk";
import { Editor } from "../input/editor.js";
import type { Key } from "../input/keys.js";
import { oneLine, spelled } from "../text/inert.js";
import { clip, flow, hang, head, tail, wrap } from "../text/layout.js";
import { bold, cyan, dim, plain } from "../text/style.js";
import { cardLines } from "../view/card.js";
import { gap, note } from "../view/entries.js";
import type { Chat } from "./chat.js";
import { around, cycle, STEPS } from "./dialog.js";

const PAUSE_MS = 600;
const AWAY = "Your typing goes to the prompt; Tab comes here";

interface Option {
  key: string;
  label: string;
  choose(): void;
}

/**
 * The open approvals and questions. The prompt keeps the keyboard until it is empty and typing has paused, or until Tab.
 * Even then nothing is chosen beforehand, a letter only selects, and a second letter goes back to the prompt with the first.
 */
export class Requests {
  focused = false;

  #chat: Chat;
  #session: Session;
  #open: readonly wire.Prompt[] = [];
  #at = 0;
  #selected = -1;
  #letter = "";
  #message?: Editor;
  #printed = new Set<string>();
  /** The cards that have been drawn whole, in the panel or above it. */
  #shown = new Set<string>();
  #pause?: NodeJS.Timeout;

  constructor(chat: Chat, session: Session) {
    this.#chat = chat;
    this.#session = session;
  }

  get card(): wire.Prompt | undefined {
    return this.#open[this.#at];
  }

  follow(open: readonly wire.Prompt[]): void {
    if (open === this.#open) return;
    const known = new Set(this.#open.map(({ prompt_id }) => prompt_id));
    const kept = open.findIndex(({ prompt_id }) => prompt_id === this.card?.prompt_id);
    const hasNew = open.some(({ prompt_id }) => !known.has(prompt_id));
    this.#open = open;
    this.#selected = -1;
    if (kept < 0) this.#show(0);
    else this.#at = kept;
    if (hasNew && !known.size) this.#chat.terminal.notify("needs your answer");
    if (!open.length || (hasNew && !this.#message)) this.leave();
  }

  /** Says whether the key was for the card. */
  press(key: Key): boolean {
    const { card } = this;
    if (!card) return false;
    if (this.focused) return this.#pressFocused(key, card);
    if (key.name !== "tab" || this.#pause || this.#chat.completion.items.length) {
      this.leave();
      return false;
    }
    this.focused = true;
    return true;
  }

  /** A card that is too tall is printed whole into the scrollback. */
  lines(width: number, height: number): string[] {
    const { card } = this;
    if (!card) return [];
    this.#shown.add(card.prompt_id);
    const body = cardLines(card, width);
    const listed = this.#menu(card, width, false);
    const batchRows = this.#open.length > 1 ? Math.min(this.#open.length + 1, 7) : 0;
    const menu = tail(batchRows + body.length + listed.length > height ? this.#menu(card, width, true) : listed, height - 1);
    const batch = this.#batch(width, Math.min(height - menu.length - 4, 7));
    const room = Math.max(height - menu.length - batch.length, 1);
    if (body.length > room && !this.#printed.has(card.prompt_id)) {
      this.#printed.add(card.prompt_id);
      this.#chat.print(gap, (columns) => cardLines(card, columns));
    }
    return [...batch, ...head(body, body.length > room ? Math.min(room, 4) : room, "; the whole card is above"), ...menu];
  }

  #batch(width: number, height: number): string[] {
    if (this.#open.length < 2 || height < 3) return [];
    const rows = this.#open.map(({ command, question }, at) => {
      const row = clip(`${at === this.#at ? "›" : " "} ${at + 1}/${this.#open.length} ${oneLine(question ?? command)}`, width);
      return at === this.#at ? row : dim(row);
    });
    return [...around(rows, this.#at, height - 1), dim("─".repeat(width))];
  }

  #menu(card: wire.Prompt, width: number, compact: boolean): string[] {
    if (this.#message) {
      const label = card.kind === "clarify" ? "Answer: " : "Deny, and say: ";
      const hint = this.focused ? "Enter sends · Esc goes back" : AWAY;
      return ["", ...hang(label, this.#message.rows(width - label.length, 4, this.focused)), dim(clip(hint, width))];
    }
    const rows = this.#options(card).map(({ key, label }, at) => {
      const chosen = this.focused && at === this.#selected;
      const paint = chosen ? cyan : this.focused ? plain : dim;
      return hang(`${chosen ? cyan("❯") : " "} ${bold(key)} `, wrap(label, width - 4), paint);
    });
    const hint = this.focused
      ? `Choose, then Enter${this.#open.length > 1 ? " · ←→ other cards" : ""} · Esc interrupts`
      : this.#chat.editor.text
        ? AWAY
        : "…";
    return [...(compact ? flow(rows.flat(), " ", width) : ["", ...rows.flat()]), dim(clip(hint, width))];
  }

  #options(card: wire.Prompt): Option[] {
    const write = () => {
      this.#message = new Editor();
    };
    if (card.kind === "clarify") {
      const choices = (card.choices ?? []).map((choice, at) => ({
        key: String(at + 1),
        label: spelled(choice),
        choose: () => this.#answer(card, choice),
      }));
      return [
        ...choices,
        { key: "m", label: "Answer in your own words", choose: write },
        { key: "s", label: "Skip", choose: () => this.#answer(card, "") },
      ];
    }
    const all = this.#open.filter(({ kind }) => kind === "approval");
    const option = (key: string, label: string, choice: wire.RespondParams["choice"], cards = [card]) =>
      card.choices.includes(choice) ? [{ key, label, choose: () => this.#respond(cards, choice) }] : [];
    const unseen = all.filter(({ prompt_id }) => !this.#shown.has(prompt_id));
    const allowAll = unseen.length
      ? [{ key: "Y", label: `Show the other ${unseen.length}, to allow all`, choose: () => this.#reveal(unseen) }]
      : option("Y", `Allow all ${all.length} once`, "once", all);
    return [
      ...option("y", "Allow once", "once"),
      ...option("s", "Grant for this session", "session"),
      ...option("a", "Grant always", "always"),
      ...option("n", "Deny", "deny"),
      { key: "m", label: "Deny with a message", choose: write },
      ...(all.length > 1 ? [...allowAll, ...option("N", `Deny all ${all.length}`, "deny", all)] : []),
    ];
  }

  /** A card counts as shown only once it is drawn, so keys typed ahead cannot allow it. */
  #reveal(cards: wire.Prompt[]): void {
    this.#selected = -1;
    for (const card of cards) {
      if (this.#printed.has(card.prompt_id)) continue;
      this.#printed.add(card.prompt_id);
      this.#chat.print(gap, (columns) => {
        this.#shown.add(card.prompt_id);
        this.#chat.changed(); // The menu of this frame was laid out already.
        return cardLines(card, columns);
      });
    }
  }

  #pressFocused(key: Key, card: wire.Prompt): boolean {
    const { name, text } = key;
    if (this.#message) {
      const written = this.#message.text;
      if (name === "escape") this.#message = undefined;
      else if (name !== "enter") return this.#message.press(key) || name in STEPS;
      else if (card.kind === "clarify") this.#answer(card, written);
      else this.#respond([card], "deny", written);
      return true;
    }
    const options = this.#options(card);
    const letter = this.#letter;
    const named = name === "text" && !letter ? options.findIndex((option) => option.key === text) : -1;
    this.#letter = named < 0 ? "" : text;
    if (named >= 0) this.#selected = named;
    else if (STEPS[name]) this.#selected = cycle(this.#selected, STEPS[name], options.length);
    else if (name === "left" || name === "right") this.#show(cycle(this.#at, name === "left" ? -1 : 1, this.#open.length));
    else if (name === "enter") options[this.#selected]?.choose();
    else if (name === "backspace") this.#selected = -1;
    else if (name === "text" || name === "paste") {
      this.#chat.editor.press({ name: "paste", text: letter });
      this.leave();
      return false;
    } else return false;
    return true;
  }

  #show(at: number): void {
    // Words written for a card that has gone are not lost, and do not answer the next.
    if (this.#message?.text) {
      this.#chat.editor.press({ name: "paste", text: this.#message.text });
      this.leave();
    }
    this.#at = at;
    this.#selected = -1;
    this.#letter = "";
    this.#message = undefined;
  }

  /** Gives the keyboard to the prompt. */
  leave(): void {
    this.focused = false;
    this.#selected = -1;
    this.#letter = "";
    clearTimeout(this.#pause);
    this.#pause = setTimeout(() => {
      this.#pause = undefined;
      this.focused = Boolean(this.card) && !this.#chat.editor.text && !this.#chat.dialog;
      this.#chat.changed();
    }, PAUSE_MS);
  }

  #respond(cards: wire.Prompt[], choice: wire.RespondParams["choice"], message?: string): void {
    this.#message = undefined;
    this.#chat.attempt(async () => {
      for (const card of cards) {
        const { status } = await this.#session.respond(card, choice, message || undefined);
        if (status === "already_resolved") this.#chat.print(note(`Too late, it had been settled: ${oneLine(card.command)}`));
        else if (choice === "session" || choice === "always") {
          const undo = card.run_id ? `Only the remote gateway, ${card.remote}, can take it back.` : "/grants takes it back.";
          this.#chat.print(gap, note(`Granted (${choice}): ${card.covers?.join("; ") || oneLine(card.command)}. ${undo}`));
        }
      }
    }, message);
  }

  #answer(card: wire.Prompt, answer: string): void {
    this.#message = undefined;
    this.#chat.attempt(async () => {
      const { status } = await this.#session.answer(card, answer);
      this.#chat.print(
        gap,
        note(status === "resolved" ? `You answered: ${answer || "(skipped)"}` : "Too late, it had been answered."),
      );
    }, answer);
  }
}
