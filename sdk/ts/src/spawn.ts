import { resolve } from "node:path";
import { messageOf, SidecarError } from "./errors.js";
import { type Crash, HostProcess } from "./process.js";
import { API_VERSION } from "./wire.js";

export type { Crash };

export interface SpawnOptions {
  /** The path of the sidecar binary, or a name on PATH. */
  binary: string;
  /** The folder for sessions, grants and logs. One host at a time can use it. */
  home: string;
  /** In the shape of sidecar.toml. Other users can read a command line, so put no secret here. */
  settings?: Record<string, unknown>;
  /** Laid over this process's environment; undefined removes a variable. */
  env?: Record<string, string | undefined>;
  /** How long the host may take to start, and to stop before it is killed. Default 15000. */
  timeoutMs?: number;
  /** Called when the host ends without `stop()` or `restart()`. */
  onCrash?: (crash: Crash) => void;
}

/** A running host. `restart()` changes its fields in place, so `connect(sidecar)` follows it. */
export interface Sidecar {
  readonly url: string;
  readonly token: string;
  readonly pid: number;
  readonly version: string;
  /** Resolves when the host, its plugins and its commands are gone. It is final. */
  stop(): Promise<void>;
  /** Starts a new host on the same home, after stopping this one if it still runs. */
  restart(): Promise<void>;
}

/** Starts a host that ends when this process does, however that happens. */
export async function spawnSidecar(options: SpawnOptions): Promise<Sidecar> {
  for (const field of ["binary", "home"] as const) {
    if (typeof options[field] !== "string" || !options[field])
      throw new SidecarError("invalid_params", `${field}: must be a path`, field);
  }
  const args = ["serve", "--exit-with-stdin", "--api-version", String(API_VERSION)];
  if (options.settings) args.push("--settings", JSON.stringify(options.settings));
  const env = { ...process.env, ...options.env, SIDECAR_HOME: resolve(options.home) };
  const start = () => {
    try {
      return new HostProcess(options.binary, args, env, options.timeoutMs ?? 15_000, options.onCrash);
    } catch (error) {
      throw new SidecarError("start_failed", `cannot run ${options.binary}: ${messageOf(error)}`);
    }
  };

  let host = start();
  let stopped = false;
  let restarting: Promise<void> | undefined;
  const restart = async () => {
    await host.stop();
    if (stopped) throw new SidecarError("closed", "the host has been stopped; call spawnSidecar for a new one");
    host = start();
    Object.assign(sidecar, await host.ready);
  };
  const sidecar: Sidecar = {
    ...(await host.ready),
    stop() {
      stopped = true;
      return host.stop();
    },
    restart() {
      restarting ??= restart().finally(() => {
        restarting = undefined;
      });
      return restarting;
    },
  };
  return sidecar;
}
