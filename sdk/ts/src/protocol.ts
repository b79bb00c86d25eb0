import type { Events, Methods } from "./wire.js";

export type Method = keyof Methods;
export type Params<M extends Method> = Methods[M]["params"];
export type Result<M extends Method> = Methods[M]["result"];
export type EventType = keyof Events;

/** An event from the host. Testing `type` narrows `payload`. */
export type HostEvent<T extends EventType = EventType> = {
  [K in T]: {
    type: K;
    payload: Events[K];
    session_id?: string;
    /** Rises by one per session within a replay_epoch. */
    seq?: number;
    replay_epoch?: string;
    /** Set on the events of a turn. */
    admission_id?: string;
    execution_generation?: number;
  };
}[T];

/** Where a host listens, with its token or a one-time ticket. */
export type Endpoint = { url: string; token: string } | { url: string; ticket: string };

/** Read again before every attempt to connect, so that it can lead to a restarted host. */
export type EndpointSource = Endpoint | (() => Endpoint | Promise<Endpoint>);

/** Not crypto.randomUUID, which a webview on a custom scheme may lack. */
export function randomId(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
