import { execFile, spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { createConnection } from "node:net";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import type { Endpoint } from "@sidecar/sdk";

export const home = resolve(process.env.SIDECAR_HOME || join(homedir(), ".sidecar"));

const ATTACH_MS = 30_000;
const CONTROL_MS = 5000;
const PROGRAM = process.platform === "win32" ? "sidecar.exe" : "sidecar";

/** No host answers, or one is on its way in or out. */
class NoHost extends Error {}

interface Identity {
  state: "ready" | "draining";
  api_origin: string;
  instance_id: string;
  served_profiles: { profile_id: string }[];
}

/** Gets a ticket from the home's host, which it starts if there is none. */
export async function attach(tell: (step: string) => void): Promise<Endpoint> {
  const deadline = Date.now() + ATTACH_MS;
  for (let attempt = 0; ; attempt++) {
    try {
      const { state, api_origin: url, instance_id, served_profiles } = await control<Identity>("identify");
      const params = { profile_id: served_profiles[0]?.profile_id, instance_id, purpose: "interactive" };
      if (state === "ready") return { url, ticket: (await control<{ ticket: string }>("session-ticket", params)).ticket };
    } catch (error) {
      if (!(error instanceof NoHost)) throw error;
      await startHost(await findProgram(tell));
    }
    if (attempt > 1 && Date.now() > deadline)
      throw new Error(`no host answers on ${home}; see ${join(home, "logs", "sidecar.log")}`);
    await sleep(Math.min(20 * attempt, 500));
  }
}

function control<Result>(verb: string, params = {}): Promise<Result> {
  const [usual, pointer] = [join(home, "gateway.sock"), join(home, "gateway.sock.path")];
  const socket = createConnection(!existsSync(usual) && existsSync(pointer) ? readFileSync(pointer, "utf8").trim() : usual);
  return new Promise<string>((resolve, reject) => {
    let reply = "";
    socket.setEncoding("utf8").write(`${JSON.stringify({ protocol: 1, id: 1, verb, params })}\n`);
    socket.setTimeout(CONTROL_MS, () => reject(new Error(`the host on ${home} does not answer; resume or stop its process`)));
    socket.on("error", () => reject(new NoHost())).on("close", () => reject(new NoHost()));
    socket.on("data", (text) => {
      reply += text;
      if (reply.endsWith("\n")) resolve(reply);
    });
  })
    .finally(() => socket.destroy())
    .then((line) => {
      const { ok, result, error } = JSON.parse(line);
      if (ok) return result;
      throw /drain|stopping/.test(error) ? new NoHost() : new Error(`the host refused ${verb}: ${error}`);
    });
}

async function findProgram(tell: (step: string) => void): Promise<string> {
  // A relative entry would find a program in the project.
  const onPath = (process.env.PATH ?? "").split(delimiter).filter(isAbsolute);
  const installed = process.env.SIDECAR_BIN || onPath.map((dir) => join(dir, PROGRAM)).find(existsSync);
  if (installed) return installed;
  const built = fileURLToPath(new URL(PROGRAM, import.meta.url));
  tell(existsSync(built) ? "starting the host" : "building the host, once");
  try {
    await promisify(execFile)("go", ["build", "-o", built, "."], { cwd: fileURLToPath(new URL("../../..", import.meta.url)) });
  } catch (error) {
    throw new Error(`the host could not be built; install Go, or set SIDECAR_BIN to a sidecar binary\n${error}`);
  }
  return built;
}

/** Resolves when the host is ready, or has found that another holds the home. */
function startHost(program: string): Promise<void> {
  const host = spawn(program, ["serve", "--exit-when-idle"], {
    detached: true,
    windowsHide: true,
    stdio: ["ignore", "pipe", "pipe"],
    env: { ...process.env, SIDECAR_HOME: home },
  });
  return new Promise<void>((resolve, reject) => {
    let complaints = "";
    host.stderr.on("data", (text) => {
      complaints += text;
    });
    host.stdout.once("data", () => resolve());
    host.on("error", ({ message }) =>
      reject(new Error(`cannot start the host (${message}); set SIDECAR_BIN to a sidecar binary`)),
    );
    host.on("close", (code) => {
      if (complaints.includes("another sidecar host is already running")) resolve();
      else
        reject(
          new Error(
            complaints
              .split(/^sidecar: /m)
              .at(-1)
              ?.trim() || `the host did not start (exit code ${code})`,
          ),
        );
    });
  }).finally(() => {
    host.stdout.destroy();
    host.stderr.destroy();
    host.unref();
  });
}
