import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { SidecarError } from "./errors.js";
import { killTree } from "./tree.js";

export interface Crash {
  code: number | null;
  signal: string | null;
  /** The end of what the host wrote to stderr. */
  stderr: string;
}

interface ReadyLine {
  url: string;
  token: string;
  pid: number;
  version: string;
}

const KEPT_STDERR = 16 << 10;
const MAX_READY_LINE = 4 << 10;
/** How long the last output may take to arrive, if a child of the dead process holds its pipes open. */
const LAST_WORDS_MS = 250;

/** One run of the binary. */
export class HostProcess {
  /** When this rejects, the process is gone. */
  readonly ready: Promise<ReadyLine>;

  #child: ChildProcessWithoutNullStreams;
  #exited: Promise<Crash>;
  #timeoutMs: number;
  #stderr = "";
  #stopping?: Promise<void>;

  /** @internal */
  constructor(binary: string, args: string[], env: NodeJS.ProcessEnv, timeoutMs: number, onCrash?: (crash: Crash) => void) {
    // In a group of its own, the host does not get the Ctrl-C that is meant for the app.
    const child = spawn(binary, args, { env, detached: process.platform !== "win32", windowsHide: true });
    this.#child = child;
    this.#timeoutMs = timeoutMs;
    const failed = new Promise<string>((resolve) => child.on("error", (error) => resolve(cannotRun(binary, error))));
    child.stdin.on("error", () => {}); // the exit says more
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.#stderr = (this.#stderr + text).slice(-KEPT_STDERR);
    });
    this.#exited = new Promise((resolve) => {
      child.on("close", (code, signal) => resolve({ code, signal, stderr: this.#stderr }));
      child.on("exit", () => {
        const timer = setTimeout(() => [child.stdout.destroy(), child.stderr.destroy()], LAST_WORDS_MS);
        child.on("close", () => clearTimeout(timer));
      });
    });
    this.ready = this.#awaitReady(binary, failed);
    void Promise.all([this.#exited, this.ready]).then(
      ([crash]) => this.#stopping ?? onCrash?.(crash),
      () => {}, // whoever awaits ready hears of it
    );
  }

  /** The host ends its plugins and commands before it exits. One that hangs is killed with them. */
  stop(): Promise<void> {
    this.#stopping ??= (async () => {
      this.#child.stdin.end();
      if (!(await within(this.#timeoutMs, this.#exited))) await this.#kill();
    })();
    return this.#stopping;
  }

  async #kill(): Promise<void> {
    const { pid, exitCode, signalCode } = this.#child;
    if (pid !== undefined && exitCode === null && signalCode === null) await killTree(pid);
    await this.#exited;
  }

  async #awaitReady(binary: string, failed: Promise<string>): Promise<ReadyLine> {
    const line = new Promise<ReadyLine | string>((resolve) => {
      let text = "";
      const read = (more: string) => {
        text += more;
        if (!text.includes("\n") && text.length <= MAX_READY_LINE) return;
        this.#child.stdout.off("data", read); // it keeps flowing
        resolve(parseReadyLine(text) ?? `${binary} is not a sidecar binary: it printed ${JSON.stringify(text.slice(0, 40))}`);
      };
      this.#child.stdout.setEncoding("utf8").on("data", read);
    });
    const outcome = await within(
      this.#timeoutMs,
      Promise.race([failed, line, this.#exited.then((exit) => exitReason(binary, exit))]),
    );
    if (typeof outcome === "object") return outcome;
    await this.#kill();
    throw new SidecarError(
      "start_failed",
      outcome ?? `${binary} was not ready within ${this.#timeoutMs} ms${lastWords(this.#stderr)}`,
    );
  }
}

async function within<T>(ms: number, promise: Promise<T>): Promise<T | undefined> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const late = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), ms);
  });
  return Promise.race([promise, late]).finally(() => clearTimeout(timer));
}

function parseReadyLine(text: string): ReadyLine | undefined {
  try {
    const { url, token, pid, version } = JSON.parse(text.split("\n", 1)[0] ?? "");
    return typeof url === "string" && typeof token === "string" && typeof pid === "number"
      ? { url, token, pid, version }
      : undefined;
  } catch {
    return undefined;
  }
}

function cannotRun(binary: string, error: Error & { code?: string }): string {
  if (error.code === "ENOENT")
    return `there is no sidecar binary at ${binary}; check the path, which must be outside any asar archive`;
  if (error.code === "EACCES") return `${binary} is not an executable file; check the path, and chmod +x it`;
  return `cannot run ${binary}: ${error.message}`;
}

function exitReason(binary: string, { code, signal, stderr }: Crash): string {
  const [, ...reasons] = stderr.split(/^sidecar: /m);
  return reasons.at(-1)?.trim() ?? `${binary} ended with ${signal ?? `code ${code}`} before it was ready${lastWords(stderr)}`;
}

function lastWords(stderr: string): string {
  return stderr.trim() && `: ${stderr.trim().slice(-500)}`;
}
