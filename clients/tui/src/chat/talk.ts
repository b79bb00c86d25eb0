import { dictation, type Session } from "@sidecar/sdk";
import type { Key } from "../input/keys.js";
import { red, yellow } from "../text/style.js";
import { note } from "../view/entries.js";
import type { Chat } from "./chat.js";

/** Longer than the wait before a held key first repeats, which is 660 ms by X11's default. */
const REPEAT_MS = 700;
/** So many repeats are a held key, not a double tap. Their end is its release. */
const HELD_REPEATS = 4;
const RELEASE_MS = 400;

/** Push-to-talk. A terminal reports no release, so the key toggles, and a run of repeats counts as one long press. */
export class Talk {
  #chat: Chat;
  #session: Session;
  #key = "ctrl-b";
  #pressedAt = -Infinity;
  #repeats = 0;
  #release?: NodeJS.Timeout;

  constructor(chat: Chat, session: Session) {
    this.#chat = chat;
    this.#session = session;
    session.on("voice.transcript", ({ payload }) => this.#insert(payload.text));
    session.voice.onFailure(({ message }) => chat.print(note(message, red)));
    session.voice.recordKey().then(
      (key) => {
        this.#key = key.replace("+", "-") || this.#key;
      },
      () => {}, // The status line shows a disconnect.
    );
  }

  /** The record key as the user must type it. */
  get label(): string {
    const label = this.#key.replace(/\b[a-z]/g, (letter) => letter.toUpperCase());
    return process.env.TMUX && this.#key === "ctrl-b" ? `${label} (twice in tmux)` : label;
  }

  /** Says whether the key was for voice. */
  press({ name }: Key): boolean {
    if (name === this.#key) return this.#pressRecordKey();
    this.#pressedAt = -Infinity;
    const { recording, voice, running } = this.#session.getState();
    if ((name === "ctrl-g" || name === "ctrl-z") && (recording || voice.state === "transcribing")) {
      // Another program would hide an open microphone, and the editor's text would replace the transcript.
      this.#chat.print(note("Finish the recording first, or cancel it with Esc.", yellow));
      return true;
    }
    if (name !== "escape" && name !== "ctrl-c") return false;
    if (recording || (voice.state === "transcribing" && name === "escape")) this.#act(() => this.#session.voice.cancel());
    else if (voice.speaking && !running && name === "escape") this.#act(() => this.#session.interrupt());
    else return false;
    return true;
  }

  #pressRecordKey(): boolean {
    const { info, recording } = this.#session.getState();
    const { voice } = this.#session;
    const repeated = performance.now() - this.#pressedAt < REPEAT_MS;
    this.#pressedAt = performance.now();
    this.#repeats = repeated ? this.#repeats + 1 : 0;
    if (info.voice === "off" && !recording) {
      // The key keeps its meaning for editing.
      if (this.#chat.editor.text || this.#chat.open?.requests.focused) return false;
      if (!repeated) this.#chat.print(note(`Voice is off. Type /voice on, and ${this.label} records.`, yellow));
      return true;
    }
    clearTimeout(this.#release);
    if (this.#repeats >= HELD_REPEATS) this.#release = setTimeout(() => this.#act(() => voice.stop()), RELEASE_MS);
    if (!repeated) this.#act(() => (recording ? voice.stop() : voice.start()));
    return true;
  }

  #insert(text: string): void {
    const { editor, completion, open } = this.#chat;
    editor.before += dictation(text, editor.before, editor.after);
    completion.clear();
    // The Enter that is meant to send these words must not give a card's selected choice.
    open?.requests.leave();
    this.#chat.changed();
  }

  #act(action: () => Promise<unknown>): void {
    void this.#chat.attempt(action);
  }
}
