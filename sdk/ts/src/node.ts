import WebSocket from "ws";
import { Client, type ConnectOptions } from "./client.js";
import type { EndpointSource } from "./protocol.js";

export * from "./shared.js";
export { type Crash, type Sidecar, type SpawnOptions, spawnSidecar } from "./spawn.js";

/** Connects to a host. Only this first attempt can fail; later ones are repeated until `close()`. */
export function connect(endpoint: EndpointSource, options: ConnectOptions = {}): Promise<Client> {
  // A snapshot holds its whole session, so there is no limit on a frame.
  return Client.open(
    (url, protocols) => new WebSocket(url, protocols, { maxPayload: 0, perMessageDeflate: false }),
    endpoint,
    options,
  );
}
