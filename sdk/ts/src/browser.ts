import { Client, type ConnectOptions } from "./client.js";
import type { EndpointSource } from "./protocol.js";

export * from "./shared.js";

/** Connects to a host. Only this first attempt can fail; later ones are repeated until `close()`. */
export function connect(endpoint: EndpointSource, options: ConnectOptions = {}): Promise<Client> {
  return Client.open((url, protocols) => new WebSocket(url, protocols), endpoint, options);
}
