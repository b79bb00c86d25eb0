import { hasReason, messageOf, SidecarError } from "./errors.js";
import { type Dial, Link } from "./link.js";
import { type EndpointSource, type HostEvent, type Method, type Params, type Result, randomId } from "./protocol.js";
import { Session, type SessionOptions } from "./session.js";
import { type ConnectionState, Listeners, Store } from "./store.js";
import { declare, runTool } from "./tools.js";
import type { CreateParams, ResumeParams } from "./wire.js";

export interface ConnectOptions {
  /** A connection that is silent for three of these is replaced. Default 5000. */
  heartbeatMs?: number;
}

export type CreateOptions = Omit<CreateParams, "tools" | "api_key"> & SessionOptions;
export type ResumeOptions = Omit<ResumeParams, "tools" | "api_key" | "base_url" | "omit_messages"> & SessionOptions;

const FIRST_RETRY_MS = 50;
const LAST_RETRY_MS = 2000;

/** A connection to a host, which is made again whenever it breaks, until `close()`. */
export class Client extends Store<ConnectionState> {
  #dial: Dial;
  #source: EndpointSource;
  #heartbeatMs: number;
  #link?: Link;
  #retry?: ReturnType<typeof setTimeout>;
  #sessions = new Map<string, Session>();
  #events = new Listeners<HostEvent>();

  private constructor(dial: Dial, source: EndpointSource, { heartbeatMs = 5000 }: ConnectOptions) {
    super({ connection: "reconnecting" });
    this.#dial = dial;
    this.#source = source;
    this.#heartbeatMs = heartbeatMs;
  }

  /** @internal */
  static async open(dial: Dial, source: EndpointSource, options: ConnectOptions): Promise<Client> {
    const client = new Client(dial, source, options);
    await client.#connect();
    return client;
  }

  /** Calls any method. It is sent once; while there is no connection it fails at once. */
  async call<M extends Method>(method: M, params: Params<M>): Promise<Result<M>> {
    return this.#connected().call(method, params);
  }

  /** Hears the events that belong to no session. */
  onEvent(listener: (event: HostEvent) => void): () => void {
    return this.#events.add(listener);
  }

  /** Starts a session. It waits out a disconnect, and never starts two. */
  async createSession({ tools, getKey, ...rest }: CreateOptions = {}): Promise<Session> {
    const api_key = (await getKey?.()) || undefined;
    const params = { ...rest, request_id: rest.request_id ?? randomId(), tools: declare(tools), api_key };
    return this.#open("session.create", params, { tools, getKey, client_env: rest.client_env });
  }

  /** Opens a stored session. For one that is open here already, it gives the same object. */
  resumeSession({ tools, getKey, ...rest }: ResumeOptions): Promise<Session> {
    return this.#open("session.resume", { ...rest, tools: declare(tools) }, { tools, getKey, client_env: rest.client_env });
  }

  /** Closes the connection and its sessions. The host and its turns go on. */
  close(): void {
    clearTimeout(this.#retry);
    this.update({ connection: "closed", error: undefined });
    for (const session of this.#sessions.values()) session.end();
    this.#link?.end(new SidecarError("closed", "the client has been closed"));
  }

  #connected(): Link {
    const { connection, error } = this.getState();
    if (connection === "connected" && this.#link) return this.#link;
    if (connection === "closed") throw new SidecarError("closed", "the client has been closed");
    throw new SidecarError("disconnected", error ?? "no connection to the host");
  }

  get #closed(): boolean {
    return this.getState().connection === "closed";
  }

  async #open<M extends "session.create" | "session.resume">(
    method: M,
    params: Params<M>,
    options: SessionOptions,
  ): Promise<Session> {
    for (;;) {
      await this.until((state) => state.connection === "connected");
      try {
        const link = this.#connected();
        return await link.call(method, params, (snapshot) => {
          const id = snapshot.session_id;
          const session = this.#sessions.get(id) ?? new Session(link, snapshot, options, () => this.#sessions.delete(id));
          const { tools, getKey, client_env } = session.options;
          session.options = {
            tools: options.tools ?? tools,
            getKey: options.getKey ?? getKey,
            client_env: options.client_env ?? client_env,
          };
          this.#sessions.set(id, session);
          return session;
        });
      } catch (error) {
        if (!hasReason(error, "disconnected")) throw error;
      }
    }
  }

  async #connect(): Promise<void> {
    const endpoint = typeof this.#source === "function" ? await this.#source() : this.#source;
    if (this.#closed) return;
    const link = new Link(this.#dial, endpoint, this.#heartbeatMs, {
      event: (event) => (event.session_id ? this.#sessions.get(event.session_id)?.receive(event) : this.#events.emit(event)),
      invoke: (call, signal) => runTool(this.#sessions.get(call.session_id)?.options.tools, call, signal),
    });
    this.#link = link;
    await link.ready;
    if (this.#closed) return;
    void link.ended.then((cause) => this.#reconnect(cause, FIRST_RETRY_MS));
    for (const session of this.#sessions.values()) session.use(link);
    this.update({ connection: "connected", error: undefined });
  }

  #reconnect(cause: unknown, delay: number): void {
    if (this.#closed) return;
    const again = (error: unknown) => this.#reconnect(error, Math.min(2 * delay, LAST_RETRY_MS));
    this.#retry = setTimeout(() => this.#connect().catch(again), delay);
    const error = messageOf(cause);
    if (this.getState().error === error) return;
    this.update({ connection: "reconnecting", error });
    for (const session of this.#sessions.values()) session.use(undefined, error);
  }
}
