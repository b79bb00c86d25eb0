import type { Client, wire } from "@sidecar/sdk/browser";
import { button, el, Failure, fill } from "./dom.js";

export interface ComposerActions {
  send(text: string): Promise<void>;
  stop(): Promise<unknown>;
}

/** The prompt, with completion for slash commands. */
export class Composer {
  readonly failure = new Failure();
  readonly input = el("textarea", { ariaLabel: "Message", placeholder: "Message, / or !", rows: 1 });
  #menu = el("ul", { id: "commands", className: "menu", role: "listbox", ariaLabel: "Commands", hidden: true });
  #send = button("Send", () => this.#submit(), "primary");
  #stop = button("Stop", () => this.#interrupt());
  readonly node = el(
    "div",
    { className: "composer" },
    this.failure.node,
    this.#menu,
    el("div", { className: "field" }, this.input, this.#stop, this.#send),
  );

  #client: Client;
  #actions: ComposerActions;
  #offers: (wire.Completion & { line: string })[] = [];
  #chosen = 0;

  constructor(client: Client, actions: ComposerActions) {
    this.#client = client;
    this.#actions = actions;
    this.input.setAttribute("aria-controls", this.#menu.id);
    this.input.oninput = () => this.#complete();
    this.input.onkeydown = (event) => {
      if (!event.isComposing && this.#press(event)) event.preventDefault();
    };
    this.input.onblur = () => this.#offer([]);
  }

  set running(running: boolean) {
    if (!running && document.activeElement === this.#stop) this.input.focus();
    this.#stop.hidden = !running;
    this.#send.textContent = running ? "Queue" : "Send";
  }

  /** Says whether the key has been used. */
  #press({ key, shiftKey }: KeyboardEvent): boolean {
    const offer = this.#offers[this.#chosen];
    if (shiftKey) return false;
    if (offer && (key === "ArrowDown" || key === "ArrowUp")) {
      this.#offer(this.#offers, (this.#chosen + this.#offers.length + (key === "ArrowUp" ? -1 : 1)) % this.#offers.length);
    } else if (offer && key === "Escape") this.#offer([]);
    else if (offer && key === "Tab") this.#accept(offer.line);
    else if (offer && key === "Enter" && this.#completes(offer.line)) this.#accept(offer.line);
    else if (key === "Enter") this.#submit();
    else if (key === "Escape" && !this.#stop.hidden) this.#interrupt();
    else return false;
    return true;
  }

  /** Enter takes an offer for half a word. A command that is whole runs as it was typed, unless another was picked. */
  #completes(line: string): boolean {
    const typed = this.input.value;
    return this.#chosen > 0 || (!typed.endsWith(" ") && line.trim() !== typed);
  }

  #interrupt(): void {
    void this.failure.during(() => this.#actions.stop());
  }

  #submit(): void {
    const text = this.input.value;
    if (!text.trim()) return;
    this.input.value = "";
    this.input.focus();
    this.#offer([]);
    void this.failure.during(() =>
      this.#actions.send(text).catch((error) => {
        this.input.value = [text, this.input.value].filter(Boolean).join("\n");
        throw error;
      }),
    );
  }

  async #complete(): Promise<void> {
    const text = this.input.value;
    if (this.#offers.length) this.#offer([]);
    if (!/^\/[\w-]*( \S*)?$/.test(text)) return;
    const found = await this.#client.call("complete.slash", { text }).catch(() => undefined); // the header shows a disconnect
    if (!found || this.input.value !== text) return;
    this.#offer(found.items.map((item) => ({ ...item, line: `${text.slice(0, found.replace_from)}${item.text}` })));
  }

  #accept(line: string): void {
    this.input.value = `${line.trimEnd()} `;
    void this.#complete();
  }

  #offer(offers: (wire.Completion & { line: string })[], chosen = 0): void {
    this.#offers = offers;
    this.#chosen = chosen;
    this.#menu.hidden = offers.length === 0;
    const options = offers.map(({ display, meta, line }, at) => {
      const onmousedown = (event: Event) => {
        event.preventDefault(); // keeps the focus in the prompt
        this.#accept(line);
      };
      const properties = { id: `command-${at}`, role: "option", ariaSelected: String(at === chosen), onmousedown };
      return el("li", properties, el("code", {}, display), el("span", { className: "muted" }, meta));
    });
    fill(this.#menu, options);
    this.input.setAttribute("aria-activedescendant", options[chosen]?.id ?? "");
    options[chosen]?.scrollIntoView({ block: "nearest" });
  }
}
