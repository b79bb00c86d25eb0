import { hasReason, messageOf, SidecarError } from "./errors.js";
import { Feed } from "./feed.js";
import type { Link } from "./link.js";
import { type EventType, type HostEvent, type Method, type Params, type Result, randomId } from "./protocol.js";
import { fromSnapshot, reduce } from "./reduce.js";
import type { SessionState } from "./state.js";
import { Listeners, Store } from "./store.js";
import { declare, type Tool } from "./tools.js";
import { Voice } from "./voice.js";
import type { Handle, Prompt, Receipt, Resolution, RespondParams, Snapshot, SubmitParams } from "./wire.js";

/** What the app gives a session now, and again after every reconnect. */
export interface SessionOptions {
  tools?: readonly Tool[];
  /** Reads the provider's key, say from the keychain: for a new session, and whenever the host asks for it. */
  getKey?: () => string | null | undefined | Promise<string | null | undefined>;
  client_env?: Record<string, string>;
}

export type SubmitOptions = Omit<SubmitParams, "session_id" | "text" | "submission_id">;

const CHANGES_TRANSCRIPT = ["rewind", "compress", "reset"];
const DRAINING_RETRY_MS = 250;

/** One session's state and actions. It outlives disconnects and restarts of the host. */
export class Session extends Store<SessionState> {
  readonly id: string;
  readonly voice: Voice = new Voice(this, (recording) => this.update({ recording }));
  /** @internal */
  options: SessionOptions;

  #link?: Link;
  #feed: Feed;
  #events = new Listeners<HostEvent>();
  #fetchingKey = false;
  #forget: () => void;

  /** @internal */
  constructor(link: Link, snapshot: Snapshot, options: SessionOptions, forget: () => void) {
    super({ ...fromSnapshot(snapshot), connection: "connected", snapshot: { count: 1, reason: "opened" } });
    this.id = snapshot.session_id;
    this.options = options;
    this.#link = link;
    this.#forget = forget;
    this.#feed = new Feed(link, snapshot, {
      resumeParams: () => ({ session_id: this.id, tools: declare(this.options.tools), client_env: this.options.client_env }),
      event: (event, inSnapshot) => this.#apply(event, inSnapshot),
      snapshot: (next, reason) => {
        this.update({ ...fromSnapshot(next), snapshot: { count: this.getState().snapshot.count + 1, reason } });
        // The event that ended a recording may be among those that were lost.
        this.voice.hear({ type: "voice.status", payload: next.voice_state });
      },
      caughtUp: () => {
        this.update({ connection: "connected", error: undefined });
        void this.#offerKey();
      },
      failed: (error) => {
        if (hasReason(error, "not_found")) this.end(messageOf(error));
        else this.update({ connection: "reconnecting", error: messageOf(error) });
      },
    });
    void this.#offerKey();
  }

  /** Hears one type of event, or with "*" all: each once, in order, after the state has taken it in. */
  on<T extends EventType>(type: T, listener: (event: HostEvent<T>) => void): () => void;
  on(type: "*", listener: (event: HostEvent) => void): () => void;
  on(type: string, listener: (event: never) => void): () => void {
    return this.#events.add((event) => {
      if (type === "*" || type === event.type) listener(event as never);
    });
  }

  /** Calls a method with this session's id. While there is no connection it fails at once. */
  async call<M extends Method>(method: M, params?: Omit<Params<M>, "session_id">): Promise<Result<M>> {
    const { connection, error } = this.getState();
    if (connection === "closed") throw new SidecarError("closed", error ?? "the session has been closed; resume it");
    if (connection !== "connected" || !this.#link) throw new SidecarError("disconnected", error ?? "no connection to the host");
    return this.#link.call(method, { ...params, session_id: this.id } as Params<M>);
  }

  /** Resolves once the input is stored. It waits out a disconnect, and is never stored twice. */
  submit(text: string, options: SubmitOptions = {}): Promise<Receipt> {
    return this.#insist("prompt.submit", { ...options, text, input_id: options.input_id ?? randomId() });
  }

  /** Runs a tool as a turn of its own, through the gate and without the model. It is retried like `submit`. */
  callTool(name: string, args: Record<string, unknown> = {}): Promise<Receipt> {
    return this.#insist("tool.call", { name, args, input_id: randomId() });
  }

  /** Waits for an input's end, and gives its outcome and last text. The status is `unknown` if a crash took it. */
  async wait({ admission_id }: Pick<Receipt, "admission_id">): Promise<Receipt> {
    for (;;) {
      const { queue } = this.getState();
      const receipt = await this.#insist("prompt.receipt", { admission_id, include_result: true });
      if (receipt.status === "terminal" || receipt.status === "unknown") return receipt;
      await this.until((state) => state.queue !== queue); // replaced whenever any input moves on
    }
  }

  /** Answers an approval. With deny, the model gets the message. */
  respond(request: Prompt, choice: RespondParams["choice"], message?: string): Promise<Resolution> {
    const { prompt_id, execution_generation } = request;
    return this.call("approval.respond", { prompt_id, execution_generation, choice, message });
  }

  /** Answers the model's question. */
  answer({ prompt_id, execution_generation }: Prompt, answer: string): Promise<Resolution> {
    return this.call("clarify.respond", { prompt_id, execution_generation, answer });
  }

  /** Adds to the running turn. If it is too late for that, the text becomes the next input. */
  async steer(text: string): Promise<void> {
    try {
      if ((await this.call("session.steer", { text })).status !== "rejected") return;
    } catch (error) {
      if (!hasReason(error, "stale_generation")) throw error;
    }
    await this.submit(text);
  }

  interrupt(): Promise<Handle> {
    return this.call("session.interrupt");
  }

  /** Gives up the turn in `state.lost`, which is not run again, so that the queue goes on. */
  async dismissLost(): Promise<void> {
    const { lost } = this.getState();
    if (!lost) return;
    await this.call("prompt.resolve_unknown", {
      admission_id: lost.admission_id,
      execution_generation: lost.execution_generation ?? 0,
    });
  }

  /** Hands over a key that the user has just entered or changed. */
  async setKey(key: string): Promise<void> {
    await this.#insist("session.set_key", { api_key: key });
    this.update({ error: undefined });
  }

  /** Replaces `messages` with the host's copy, whose entries have `rowId`. */
  refresh(): Promise<SessionState> {
    const { snapshot } = this.getState();
    this.#feed.refresh();
    return this.until((state) => state.snapshot !== snapshot);
  }

  /** Stops watching and serving tools. A running turn goes on. */
  close(): void {
    // If this fails, the connection has gone and the subscription with it.
    this.#link?.call("session.detach", { session_id: this.id, subscription_id: this.#feed.subscriptionId }).catch(() => {});
    this.end();
  }

  /** @internal */
  receive(event: HostEvent): void {
    this.#feed.receive(event);
  }

  /** @internal */
  use(link: Link | undefined, error?: string): void {
    if (this.getState().connection === "closed") return;
    this.#link = link;
    this.#feed.use(link);
    if (link) return;
    this.voice.leave(error);
    this.update({ connection: "reconnecting", error });
  }

  /** @internal */
  end(error?: string): void {
    if (this.getState().connection === "closed") return;
    this.#link = undefined;
    this.#feed.use(undefined);
    this.#forget();
    this.voice.leave();
    this.update({ connection: "closed", error });
  }

  #apply(event: HostEvent, inSnapshot: boolean): void {
    const change = inSnapshot ? undefined : reduce(this.getState(), event);
    if (change) this.update(change);
    this.voice.hear(event);
    this.#events.emit(event);
    if (event.type === "key.required") void this.#offerKey();
    if (event.type !== "session.updated" || inSnapshot) return;
    const { operation, status } = event.payload;
    if (operation === "delete") this.end("the session has been deleted");
    else if (CHANGES_TRANSCRIPT.includes(operation) && status !== "preview") this.#feed.refresh();
  }

  /** Repeats an idempotent call until a host has answered it. */
  async #insist<M extends Method>(method: M, params: Omit<Params<M>, "session_id">): Promise<Result<M>> {
    for (;;) {
      await this.until((state) => state.connection === "connected");
      try {
        return await this.call(method, params);
      } catch (error) {
        if (hasReason(error, "runtime_draining")) await new Promise((resolve) => setTimeout(resolve, DRAINING_RETRY_MS));
        else if (hasReason(error, "permission_denied") && this.#feed.behind) await this.until(() => !this.#feed.behind);
        else if (!hasReason(error, "disconnected")) throw error;
      }
    }
  }

  async #offerKey(): Promise<void> {
    if (!this.options.getKey || !this.getState().info.needs_key || this.#fetchingKey) return;
    this.#fetchingKey = true;
    try {
      const key = await this.options.getKey();
      if (key) await this.setKey(key);
    } catch (error) {
      if (!hasReason(error, "closed")) this.update({ error: `the key was not handed over: ${messageOf(error)}` });
    } finally {
      this.#fetchingKey = false;
    }
  }
}
