import { type Session, SidecarError, type wire } from "@sidecar/sdk/browser";
import { diffView } from "./diff.js";
import { type Child, disclosure, el, Failure, fill } from "./dom.js";
import { pretty } from "./entries.js";
import { visible } from "./text.js";

/** After the cards have moved, a press that was aimed at what was there before does nothing. */
const SETTLE_MS = 400;
const ALLOWANCES = [
  ["once", "Allow once"],
  ["session", "Allow for this session"],
  ["always", "Always allow"],
] as const;

interface Card {
  request: wire.Prompt;
  node: HTMLElement;
  failure: Failure;
  message: HTMLInputElement;
  sending?: boolean;
}

/** The open approvals and questions. They never take the focus from the prompt, and no bare key answers one. */
export class Cards {
  #batch = el("div", { className: "batch" });
  #list = el("div");
  readonly node = el("section", { className: "cards", ariaLabel: "Requests" }, this.#batch, this.#list);

  #cards = new Map<string, Card>();
  /** Requests that the host has called over, whether or not its event has arrived. */
  #over = new Set<string>();
  #settling?: ReturnType<typeof setTimeout>;
  #session: Session;
  #leave: () => void;

  constructor(session: Session, leave: () => void) {
    this.#session = session;
    this.#leave = leave;
  }

  focus(): void {
    const [first] = this.#cards.values();
    if (first) first.node.focus();
    else this.#leave();
  }

  show(): void {
    const open = this.#session.getState().requests.filter(({ prompt_id }) => !this.#over.has(prompt_id));
    const gone = [...this.#cards].filter(([id]) => !open.some(({ prompt_id }) => prompt_id === id));
    const added = open.filter(({ prompt_id }) => !this.#cards.has(prompt_id));
    this.node.hidden = open.length === 0;
    if (gone.length + added.length === 0) return;
    const focused = this.node.contains(document.activeElement);
    for (const [id, card] of gone) {
      card.node.remove();
      this.#cards.delete(id);
    }
    for (const request of added) this.#cards.set(request.prompt_id, this.#add(request));
    this.#showBatch();
    this.#settle();
    if (focused && !this.node.contains(document.activeElement)) this.focus();
  }

  #settle(): void {
    const mark = (disabled: boolean) => {
      for (const node of this.node.querySelectorAll("button")) node.ariaDisabled = String(disabled);
    };
    mark(true);
    clearTimeout(this.#settling);
    this.#settling = setTimeout(() => {
      this.#settling = undefined;
      mark(false);
    }, SETTLE_MS);
  }

  #button(label: string, action: () => unknown, className = ""): HTMLElement {
    return el("button", { type: "button", className, onclick: () => this.#settling ?? action() }, label);
  }

  #showBatch(): void {
    const cards = [...this.#cards.values()].filter(({ request }) => request.kind === "approval");
    const all = (choice: "once" | "deny") => async () => {
      for (const card of cards) await this.#respond(card, choice);
    };
    const heading = el("b", { ariaLive: "polite" }, `${cards.length} calls wait for you`);
    // Nobody allows what is still below the fold: until the last card's end is in view, a press turns the page.
    const allowAll = () => {
      const end = cards.at(-1)?.node.querySelector(".actions")?.getBoundingClientRect().top ?? 0;
      if (end <= this.node.getBoundingClientRect().bottom) return all("once")();
      this.node.scrollBy(0, Math.max(this.node.clientHeight - this.#batch.offsetHeight, 1));
      heading.textContent = "Read to the end, then press again";
      return this.#settle();
    };
    this.#batch.hidden = cards.length < 2;
    fill(this.#batch, [
      heading,
      this.#button(`Allow all ${cards.length} once`, allowAll),
      this.#button(`Deny all ${cards.length}`, all("deny")),
    ]);
  }

  #add(request: wire.Prompt): Card {
    const asks = request.kind === "clarify";
    const title = visible(asks ? (request.question ?? "") : `Needs your consent: ${request.description}`);
    const label = asks ? "Your answer" : "Deny with a message";
    const card: Card = {
      request,
      node: el("article", { className: `card ${request.kind}`, ariaLabel: title, tabIndex: -1 }),
      failure: new Failure(),
      message: el("input", { ariaLabel: label, placeholder: label, autocomplete: "off" }),
    };
    const answer = (text: string) => this.#send(card, () => this.#session.answer(request, text));
    const submit = () => (asks ? answer(card.message.value) : this.#respond(card, "deny"));
    card.message.onkeydown = ({ key, isComposing }) => {
      if (key === "Enter" && !isComposing && card.message.value.trim()) void submit();
    };
    const choices = asks
      ? request.choices.map((choice) => this.#button(visible(choice), () => answer(choice)))
      : ALLOWANCES.filter(([choice]) => request.choices.includes(choice)).map(([choice, text]) =>
          this.#button(text, () => this.#respond(card, choice), choice === "once" ? "primary" : ""),
        );
    const written = el("span", { className: "written" }, card.message, this.#button(asks ? "Answer" : "Deny", submit));
    fill(card.node, [
      el("h2", {}, title),
      request.subagent_id && el("p", { className: "muted" }, `Asked by subagent ${request.subagent_id}`),
      ...(asks ? [] : describe(request)),
      el("div", { className: "actions" }, ...choices, written, asks && this.#button("Skip", () => answer(""))),
      card.failure.node,
    ]);
    this.#list.append(card.node);
    return card;
  }

  #respond(card: Card, choice: wire.RespondParams["choice"]): Promise<void> {
    const message = choice === "deny" ? card.message.value.trim() : "";
    return this.#send(card, () => this.#session.respond(card.request, choice, message || undefined));
  }

  async #send(card: Card, send: () => Promise<unknown>): Promise<void> {
    if (card.sending) return;
    card.sending = true;
    await card.failure.during(async () => {
      try {
        await send();
      } catch (error) {
        if (!(error instanceof SidecarError)) throw error;
        if (error.reason !== "stale_generation") throw new Error(`Your answer did not go through: ${error.message}`);
      }
      this.#over.add(card.request.prompt_id);
      this.show();
    });
    card.sending = false;
    card.failure.node.scrollIntoView({ block: "nearest" });
  }
}

function describe(request: wire.Prompt): Child[] {
  const fact = (name: string, ...values: Child[]) =>
    values.some(Boolean) ? [el("dt", {}, name), ...values.map((value) => el("dd", {}, value))] : [];
  const effects = request.effects.map(({ text, reason }) => el(reason ? "strong" : "span", {}, visible(text)));
  return [
    el("pre", { className: "command" }, visible(request.command)),
    el(
      "dl",
      {},
      ...fact("Does", request.summary !== request.command && visible(request.summary ?? "")),
      ...fact("Folder", visible(request.cwd)),
      ...fact("Effects", ...effects),
      ...fact("Undo", visible(request.undo ?? "")),
      ...fact("A grant covers", ...(request.covers ?? []).map(visible)),
    ),
    request.diff && diffView(request.diff),
    disclosure([`Arguments of ${visible(request.tool)}`], () => [el("pre", {}, visible(pretty(request.args)))]),
  ];
}
