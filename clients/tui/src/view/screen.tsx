import { type Instance, render, useStdout } from "ink";
import type { Chat, Screen } from "../chat/chat.js";
import { inert } from "../text/inert.js";
import { App, heightOf, type Layout, layOut } from "./app.js";
import { SPIN_MS } from "./status.js";

const FRAME_MS = 16;

/** Draws the chat with Ink, at most once a frame however much has happened. */
export class InkScreen implements Screen {
  #chat?: Chat;
  #ink?: Instance;
  #writeAbove?: (text: string) => void;
  #due = false;
  #stale = false;
  #drawnAt = 0;
  #spin?: NodeJS.Timeout;

  show(chat: Chat): void {
    this.#chat = chat;
    this.#draw();
    // Ink's own listener would draw the old layout at the new size.
    process.stdout.removeAllListeners("resize").on("resize", this.repaint);
  }

  readonly changed = (): void => {
    if (this.#due) return;
    this.#due = true;
    const wait = this.#drawnAt + FRAME_MS - performance.now();
    if (wait > 0) setTimeout(() => this.#draw(), wait);
    else setImmediate(() => this.#draw());
  };

  readonly repaint = (): void => {
    this.#stale = true;
    this.changed();
  };

  exit(message: string, code: number): void {
    this.#draw();
    this.#ink?.rerender(null);
    this.#ink?.unmount();
    if (message) (code ? console.error : console.log)(inert(message));
    process.exit(code);
  }

  #Root = (layout: Layout) => {
    this.#writeAbove = useStdout().write;
    return <App {...layout} />;
  };

  #draw(): void {
    const chat = this.#chat;
    this.#due = false;
    if (!chat || chat.terminal.lent) return;
    const layout = layOut(chat);
    const Root = this.#Root;
    const view = <Root {...layout} />;
    if (this.#ink) this.#ink.rerender(view);
    else this.#ink = render(view, { exitOnCtrlC: false, patchConsole: false, maxFps: 1000 });
    let above = chat.terminal.takeUnprinted();
    if (this.#stale) above += chat.terminal.reprinted(chat.terminal.height - heightOf(layout) - 1);
    this.#stale = false;
    if (above) this.#writeAbove?.(above);
    this.#drawnAt = performance.now();
    clearTimeout(this.#spin);
    const state = chat.open?.session.getState();
    if (state?.recording || (state?.running && !state.requests.length)) this.#spin = setTimeout(this.changed, SPIN_MS);
  }
}
