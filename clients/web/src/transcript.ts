import type { Entry, SessionState } from "@sidecar/sdk/browser";
import { button, el } from "./dom.js";
import { entryView, type LiveView, liveView } from "./entries.js";
import { count } from "./text.js";

/** Only the latest entries are in the document, so a long session costs what a short one does. */
const WINDOW = 60;
const NEAR_END_PX = 40;

export class Transcript {
  #earlier = button("", () => this.#showEarlier(), "earlier");
  #settled = el("div", { role: "log", ariaLabel: "Messages" });
  #streaming = el("div");
  #column = el("div", { className: "column" }, this.#earlier, this.#settled, this.#streaming);
  readonly node = el("section", { className: "transcript", ariaLabel: "Conversation", tabIndex: 0 }, this.#column);

  #messages: readonly Entry[] = [];
  /** The nodes of the last of `#messages`. */
  #shown: HTMLElement[] = [];
  #live = new Map<number, LiveView & { entry?: Entry }>();
  #snapshot = 0;
  #following = true;
  #lastTop = 0;
  #pending?: SessionState;

  constructor() {
    this.node.onscroll = () => {
      const { scrollTop, scrollHeight, clientHeight } = this.node;
      // Growth alone also moves the end away, so only scrolling up stops the following.
      if (scrollHeight - scrollTop - clientHeight < NEAR_END_PX) this.#following = true;
      else if (scrollTop < this.#lastTop) this.#following = false;
      this.#lastTop = scrollTop;
    };
    // Opening a call's output must not scroll it away.
    this.node.onclick = ({ target }) => {
      if (target instanceof Element && target.closest("details:not([open]) > summary")) this.#following = false;
    };
    const resized = new ResizeObserver(() => this.#following && this.follow());
    resized.observe(this.node);
    resized.observe(this.#column);
  }

  follow(): void {
    this.#following = true;
    this.node.scrollTop = this.node.scrollHeight;
    this.#lastTop = this.node.scrollTop;
  }

  /** Draws at most once a frame. */
  show(state: SessionState): void {
    if (!this.#pending) requestAnimationFrame(() => this.#draw());
    this.#pending = state;
  }

  /** Adds something that only this page knows, such as a command's answer. */
  note(node: HTMLElement): void {
    this.#draw();
    this.#settled.append(node);
    this.follow();
  }

  #draw(): void {
    const state = this.#pending;
    this.#pending = undefined;
    if (!state) return;
    if (state.messages !== this.#messages) this.#drawSettled(state);
    for (const [key, view] of this.#live) {
      if (state.live.some((entry) => entry.key === key)) continue;
      view.node.remove();
      this.#live.delete(key);
    }
    for (const entry of state.live) {
      const view = this.#live.get(entry.key) ?? { ...liveView(entry), entry: undefined };
      if (!view.entry) this.#streaming.append(view.node);
      if (view.entry !== entry) view.show(entry);
      this.#live.set(entry.key, { ...view, entry });
    }
  }

  #drawSettled({ messages, snapshot }: SessionState): void {
    let from = this.#messages.length;
    if (snapshot.count !== this.#snapshot) {
      this.#snapshot = snapshot.count;
      this.#settled.replaceChildren();
      this.#shown = [];
      from = Math.max(0, messages.length - WINDOW);
    }
    this.#messages = messages;
    for (const entry of messages.slice(from)) this.#shown.push(this.#settled.appendChild(entryView(entry)));
    if (this.#following && this.#shown.length > WINDOW) {
      this.#shown = this.#shown.slice(-WINDOW);
      while (this.#settled.firstChild !== this.#shown[0]) this.#settled.firstChild?.remove();
    }
    this.#labelEarlier();
  }

  #showEarlier(): void {
    const end = this.#messages.length - this.#shown.length;
    const nodes = this.#messages.slice(Math.max(0, end - WINDOW), end).map(entryView);
    const fromEnd = this.node.scrollHeight - this.node.scrollTop;
    this.#following = false;
    this.#settled.prepend(...nodes);
    this.#shown.unshift(...nodes);
    this.#labelEarlier();
    this.node.scrollTop = this.node.scrollHeight - fromEnd;
  }

  #labelEarlier(): void {
    const left = this.#messages.length - this.#shown.length;
    this.#earlier.hidden = left === 0;
    this.#earlier.textContent = `Show earlier (${count(left, "message")})`;
  }
}
