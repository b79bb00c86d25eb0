import type { Client, Session, SessionState, wire } from "@sidecar/sdk/browser";
import { Cards } from "./cards.js";
import { Composer } from "./composer.js";
import { button, el, fill } from "./dom.js";
import { Talk } from "./talk.js";
import { count, visible } from "./text.js";
import { Timeline } from "./timeline.js";
import { Transcript } from "./transcript.js";

const GO_ON = "sidecar crashed during the last turn. Check what was done, and go on from there.";
const MODES: Record<wire.Info["approval_mode"], string> = {
  "read-only": "Read only",
  ask: "Ask for everything",
  risk: "Ask when risky",
  yolo: "Never ask",
};

/** One session on screen. */
export class Chat {
  readonly node: HTMLElement;
  readonly session: Session;
  readonly composer: Composer;
  readonly cards: Cards;
  readonly talk: Talk;

  #transcript = new Transcript();
  #timeline: Timeline;
  #title = el("h1");
  #facts = el("p", { className: "facts" });
  #mode = el("select", { ariaLabel: "Approval mode" });
  #waiting = el("div", { className: "waiting" });
  #activity = el("p", { className: "activity", role: "status" });
  #shown?: SessionState;

  constructor(client: Client, session: Session, menu: HTMLElement) {
    this.session = session;
    this.composer = new Composer(client, { send: (text) => this.#send(text), stop: () => session.interrupt() });
    this.talk = new Talk(session, this.composer);
    this.composer.input.after(this.talk.button);
    // After the field, so that Shift+Tab still leads from the prompt to the cards.
    this.composer.node.append(this.talk.node);
    this.cards = new Cards(session, () => this.composer.input.focus());
    this.#timeline = new Timeline(session);
    for (const [value, label] of Object.entries(MODES)) this.#mode.append(el("option", { value }, label));
    this.#mode.onchange = () => this.composer.failure.during(() => this.#setMode());
    const heading = el("div", { className: "heading" }, this.#title, this.#facts);
    const dock = el("div", { className: "dock column" }, this.#waiting, this.cards.node, this.#activity, this.composer.node);
    this.node = el(
      "main",
      {},
      el("header", {}, menu, heading, this.#mode, this.#timeline.toggle),
      el("div", { className: "panes" }, el("div", { className: "chat" }, this.#transcript.node, dock), this.#timeline.node),
    );
    session.subscribe((state) => this.#show(state));
    session.on("subagent.start", ({ payload }) => this.#note(`Subagent ${payload.subagent_id} starts: ${payload.goal}`));
    session.on("subagent.complete", ({ payload }) => this.#note(`Subagent ${payload.subagent_id}: ${payload.status}`));
    this.#show(session.getState());
  }

  #note(text: string): void {
    this.#transcript.note(el("p", { className: "notice" }, visible(text)));
  }

  async #setMode(): Promise<void> {
    try {
      await this.session.call("config.set", { key: "approval_mode", value: this.#mode.value });
    } catch (error) {
      this.#mode.value = this.session.getState().info.approval_mode;
      throw error;
    }
  }

  async #send(text: string): Promise<void> {
    const line = text.trim();
    this.#transcript.follow();
    // A path such as /etc/hosts begins a prompt, not a command.
    if (/^\/[^\s/.]*(\s|$)/.test(line)) {
      const result = await this.session.call("slash.exec", { command: line });
      if (result.type === "send") await this.session.submit(result.message ?? "");
      else this.#transcript.note(el("pre", { className: "answer" }, el("b", {}, `${visible(line)}\n`), visible(result.output)));
      return;
    }
    if (this.session.getState().connection === "reconnecting") throw new Error("Not sent: there is no connection to the host.");
    await this.session.dismissLost();
    if (line.startsWith("!")) await this.session.callTool("terminal", { command: line.slice(1) });
    else await this.session.submit(text);
  }

  #show(state: SessionState): void {
    const before = this.#shown;
    const changed = (...keys: (keyof SessionState)[]) => keys.some((key) => state[key] !== before?.[key]);
    this.#shown = state;
    this.#transcript.show(state);
    if (changed("requests")) this.cards.show();
    if (changed("info", "usage", "requests")) this.#showHeader(state);
    if (changed("queue", "lost")) this.#showWaiting(state);
    if (changed("voice", "recording", "info")) this.talk.show();
    if (changed("running")) this.composer.running = state.running;
    if (changed("running", "generating", "requests", "connection", "error", "info")) {
      const text = activityOf(state);
      if (text !== this.#activity.textContent) this.#activity.textContent = text;
      this.#activity.classList.toggle("trouble", state.connection !== "connected");
    }
  }

  #showHeader({ info, requests }: SessionState): void {
    const title = visible(info.title) || "New session";
    this.#title.textContent = title;
    this.#facts.textContent = visible([info.model || "no model", info.cwd].filter(Boolean).join(" · "));
    this.#facts.title = `${this.#facts.textContent}\nSandbox: ${info.sandbox}`;
    this.#mode.value = info.approval_mode;
    this.#mode.className = info.approval_mode;
    document.title = `${requests.length ? `(${requests.length}) ` : ""}${title} – sidecar`;
  }

  #showWaiting({ queue, lost }: SessionState): void {
    const act = (label: string, action: () => unknown, className = "") =>
      button(label, () => this.composer.failure.during(action).then(() => this.composer.input.focus()), className);
    const queued = queue.map(({ admission_id, text }) =>
      el(
        "div",
        { className: "queued" },
        el("span", {}, `Queued: ${visible(text.slice(0, 500))}`),
        act("Take back", () => this.session.call("prompt.cancel", { admission_id })),
      ),
    );
    const crash =
      lost &&
      el(
        "div",
        { className: "card", role: "alert" },
        el("h2", {}, "The host crashed during this turn"),
        el("pre", {}, visible(lost.text.slice(0, 500))),
        el("p", {}, "It may have run in part, and is not run again."),
        el(
          "div",
          { className: "actions" },
          act("Go on from there", () => this.#send(GO_ON), "primary"),
          act("Leave it", () => this.session.dismissLost()),
        ),
      );
    fill(this.#waiting, [crash, ...queued]);
  }
}

function activityOf({ connection, error, requests, generating, running, info }: SessionState): string {
  if (connection === "closed") return `This session is closed: ${error ?? "open another"}.`;
  if (connection === "reconnecting") return `Reconnecting: ${error}. If the host has stopped, run \`sidecar web\` again.`;
  if (requests.length) return `Waiting for you: ${count(requests.length, "request")}. Shift+Tab goes there.`;
  if (generating) return `Writing a call of ${visible(generating)}…`;
  if (running) return "Working… Esc stops it.";
  if (info.needs_key) return "This session waits for its key. Open it in the client that started it.";
  return info.model ? "" : "No model is connected: run `sidecar setup`. Lines that start with ! still run.";
}
