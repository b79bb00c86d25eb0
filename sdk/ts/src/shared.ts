export type { Client, ConnectOptions, CreateOptions, ResumeOptions } from "./client.js";
export { SidecarError } from "./errors.js";
export type { Endpoint, EndpointSource, EventType, HostEvent, Method, Params, Result } from "./protocol.js";
export type { Session, SessionOptions, SubmitOptions } from "./session.js";
export type * from "./state.js";
export type { ConnectionState } from "./store.js";
export { type Tool, type ToolContext, WithImages } from "./tools.js";
export { type Capture, dictation, type Microphone, type Voice } from "./voice.js";
export type * as wire from "./wire.js";
