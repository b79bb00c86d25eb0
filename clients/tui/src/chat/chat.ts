import { type Client, connect, type HostEvent, type Session, type SessionState } from "@sidecar/sdk";
import type { Flags } from "../flags.js";
import { attach } from "../host/attach.js";
import { create, openFirst, resume } from "../host/sessions.js";
import { Editor } from "../input/editor.js";
import type { Terminal } from "../terminal.js";
import { oneLine } from "../text/inert.js";
import { type Block, shortPath } from "../text/layout.js";
import { bold, red, yellow } from "../text/style.js";
import { gap, note } from "../view/entries.js";
import { isCommand, runCommand } from "./commands.js";
import { Completion } from "./completion.js";
import type { Dialog } from "./dialog.js";
import { Picker } from "./picker.js";
import { Requests } from "./requests.js";
import { Talk } from "./talk.js";
import { Transcript } from "./transcript.js";

const GO_ON = "sidecar crashed during the last turn. Check what was done, and go on from there.";

export interface Screen {
  /** Draws soon. */
  changed(): void;
  /** Draws everything anew. */
  repaint(): void;
  exit(message: string, code: number): void;
}

/** All that the TUI knows. Keys change it at once, and the view reads it when it next draws. */
export class Chat {
  readonly editor = new Editor();
  readonly completion = new Completion(this.editor);
  open?: { session: Session; transcript: Transcript; requests: Requests; talk: Talk };
  dialog?: Dialog;
  /** What is being done to reach a host. */
  step = "connecting";
  /** The session's setting for Enter during a turn. */
  busy = "queue";
  /** A crash cut the last turn short, and Enter alone has the model go on. */
  cutShort = false;
  turnStart = Date.now();
  /** What each running subagent is doing. */
  readonly subagents = new Map<string, string>();

  /** What was added to the turn, until the model reads it. */
  steering: string[] = [];

  #flags: Flags;
  #client: Promise<Client>;
  #sending: Promise<void>;
  #lost?: string;
  #followed?: SessionState;

  constructor(
    readonly terminal: Terminal,
    readonly screen: Screen,
    flags: Flags,
  ) {
    this.#flags = flags;
    const tell = (step: string) => {
      this.step = step;
      this.changed();
    };
    this.#client = connect(() => attach(tell));
    this.#sending = this.#client
      .then(async (client) => this.#adopt(await openFirst(client, flags)))
      .catch((error) => screen.exit(`sidecar: ${error.message}`, 1));
  }

  changed(): void {
    this.screen.changed();
  }

  print(...blocks: Block[]): void {
    this.terminal.print(...blocks);
    this.changed();
  }

  /** Shows a failure, and puts the text that it was about back into the prompt. */
  async attempt(action: () => Promise<unknown>, text = ""): Promise<void> {
    try {
      await action();
    } catch (error) {
      this.print(note(error instanceof Error ? error.message : String(error), red));
      if (!this.editor.text) this.editor.set(text);
    }
    this.changed();
  }

  /** Inputs go in the order typed, also those from before there was a session. */
  send(text: string, queue: boolean): void {
    const sent = this.#sending.then(() => this.attempt(() => this.#send(text, queue), isCommand(text) ? "" : text));
    this.#sending = sent;
  }

  goOn(): void {
    if (this.cutShort) this.send(GO_ON, true);
    this.cutShort = false;
  }

  /** Without an id, to a new session. */
  async switchTo(id?: string): Promise<void> {
    const client = await this.#client;
    this.dialog = undefined;
    if (!id || id !== this.open?.session.id) this.#adopt(await (id ? resume(client, id) : create(client, this.#flags)));
  }

  async pick(query: string): Promise<void> {
    this.dialog = new Picker(this, await this.#client, query);
  }

  exit(): void {
    const { running, messages } = this.open?.session.getState() ?? {};
    const back = `--resume ${this.open?.session.id.slice(0, 8)} returns to`;
    this.screen.exit(running ? `The turn goes on without you; ${back} it.` : messages?.length ? `${back} this session.` : "", 0);
  }

  async #send(text: string, queue: boolean): Promise<void> {
    if (!this.open) return;
    const { session } = this.open;
    const trimmed = text.trim();
    if (isCommand(text)) return runCommand(this, session, trimmed).then(() => this.#readSettings());
    this.cutShort = false;
    if (trimmed.startsWith("!")) return void (await session.callTool("terminal", { command: trimmed.slice(1) }));
    const { running, connection } = session.getState();
    if (running && connection === "connected" && !queue) {
      const method = this.busy === "interrupt" ? "session.redirect" : "session.steer";
      this.steering.push(text);
      const steered = await session.call(method, { text }).catch((error) => {
        this.steering.pop();
        if (error.reason !== "stale_generation") throw error;
      });
      if (steered && steered.status !== "rejected") return;
      if (steered) this.steering.pop();
    }
    await session.submit(text);
  }

  #adopt(session: Session): void {
    const previous = this.open?.session;
    const transcript = new Transcript(this.terminal);
    this.open = { session, transcript, requests: new Requests(this, session), talk: new Talk(this, session) };
    previous?.close();
    this.cutShort = false;
    this.turnStart = Date.now();
    const { info } = session.getState();
    this.print(gap, note(`sidecar · ${info.title || "new session"} · ${shortPath(info.cwd)}`, bold));
    if (!info.model)
      this.print(note("No model is connected: set OPENAI_API_KEY, or run `sidecar setup`. !commands work without one.", yellow));
    session.subscribe((state) => this.open?.session === session && this.#follow(state));
    session.on("*", (event) => this.#hear(event));
    this.#follow(session.getState());
    void this.#readSettings();
  }

  #follow(state: SessionState): void {
    if (!this.open) return;
    const { session, transcript, requests } = this.open;
    transcript.follow(state);
    requests.follow(state.requests);
    if (!state.running) {
      this.subagents.clear();
      this.steering = [];
    }
    if (state.connection === "closed")
      this.print(gap, note(`${state.error ?? "The session is closed"}; /new starts another.`, red));
    const { lost } = state;
    const before = this.#followed;
    this.#followed = state;
    const restarted = state.snapshot !== before?.snapshot && state.snapshot.reason === "restarted";
    if (restarted && before?.running && !lost) {
      // The host was stopped in good order, or another client has let go of the lost turn.
      this.cutShort = !state.running;
      this.print(gap, note("The host restarted during this turn, which may have run in part and is not run again.", yellow));
    }
    if (lost && lost.admission_id !== this.#lost && state.connection === "connected") {
      this.#lost = lost.admission_id;
      this.cutShort = !lost.text.startsWith("!") && !state.queue.length;
      const what = `The host crashed during this input, which may have run in part and is not run again: ${oneLine(lost.text)}`;
      this.print(gap, note(what, yellow));
      this.terminal.notify("needs your answer");
      session.dismissLost().catch(() => {
        this.#lost = undefined; // The next change tries again.
      });
    }
    this.changed();
  }

  #hear({ type, payload }: HostEvent): void {
    if (type === "message.start") {
      this.turnStart = Date.now();
      this.cutShort = false;
    } else if (type === "message.complete" && payload.outcome !== "cancelled") this.terminal.notify("is done");
    else if (type === "message.note") this.steering = this.steering.filter((text) => text.trim() !== payload.text.trim());
    else if (type === "subagent.start" || type === "subagent.tool") {
      this.subagents.set(payload.subagent_id, `${payload.tool_name ?? "starting"} · ${payload.goal}`);
    } else if (type === "subagent.complete") {
      this.subagents.delete(payload.subagent_id);
      this.print(gap, note(`subagent ${payload.status}: ${oneLine(payload.goal)}`));
    }
    this.changed();
  }

  async #readSettings(): Promise<void> {
    if (!this.open) return;
    const { session, transcript } = this.open;
    try {
      const read = async (key: string) => (await session.call("config.get", { key })).value;
      const [busy, verbose, reasoning] = await Promise.all(["busy", "verbose", "show_reasoning"].map(read));
      this.busy = busy || "queue";
      transcript.verbose = verbose || "all";
      transcript.showReasoning = reasoning === "1";
    } catch {} // Without a connection the last values stay.
  }
}
