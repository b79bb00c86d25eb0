// Starting, inspecting and ending process trees through Linux /proc.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { until } from "./timing.mjs";

function read(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return ""; // The process has gone.
  }
}

function stat(pid) {
  const line = read(pid, "stat");
  const fields = line.slice(line.lastIndexOf(")") + 2).split(" ");
  const ticks = fields.slice(11, 15).reduce((sum, field) => sum + Number(field), 0);
  return { pid, running: line !== "" && fields[0] !== "Z", parent: Number(fields[1]), started: fields[19], ticks };
}

/** The pid and all its live descendants, root first. */
export function tree(root) {
  const all = readdirSync("/proc")
    .map(Number)
    .filter(Boolean)
    .map(stat)
    .filter((p) => p.running);
  const pids = all.some((p) => p.pid === root) ? [root] : [];
  for (const pid of pids) pids.push(...all.filter((p) => p.parent === pid).map((p) => p.pid));
  return pids;
}

export const commandLine = (pid) => read(pid, "cmdline").replaceAll("\0", " ").trim();

/** A handle on one process that is not fooled by the reuse of its pid. */
export function track(pid) {
  const { started } = stat(pid);
  const alive = () => {
    const now = stat(pid);
    return now.running && now.started === started;
  };
  const kill = () => {
    try {
      if (alive()) process.kill(pid, "SIGKILL");
    } catch (error) {
      if (error.code !== "ESRCH") throw error;
    }
  };
  return { alive, kill };
}

/** Sums a field of smaps_rollup (Pss, Pss_Anon) over the pids, in MiB. */
export function memory(pids, field) {
  const pattern = new RegExp(`^${field}:\\s+(\\d+)`, "m");
  return pids.reduce((sum, pid) => sum + Number(pattern.exec(read(pid, "smaps_rollup"))?.[1] ?? 0), 0) / 1024;
}

/** CPU time used by the pids and the children they have reaped, in ms (10 ms steps). */
export const cpuTime = (pids) => pids.reduce((sum, pid) => sum + stat(pid).ticks * 10, 0);

/** How often the pids' threads have gone to sleep, and so been woken. */
export function wakeUps(pids) {
  const statuses = pids.flatMap((pid) => readdirSync(`/proc/${pid}/task`).map((task) => read(pid, `task/${task}/status`)));
  return statuses.reduce((sum, status) => sum + Number(/^voluntary_ctxt_switches:\s+(\d+)/m.exec(status)?.[1] ?? 0), 0);
}

/** Spawns a product with a private home and none of the caller's environment. */
export function launch(binary, args, { home, cwd, env }) {
  const TMPDIR = join(home, "tmp");
  mkdirSync(TMPDIR, { recursive: true });
  const base = { HOME: home, TMPDIR, PATH: "/usr/bin:/bin", SHELL: "/bin/bash", LANG: "C.UTF-8" };
  const child = spawn(binary, args, { cwd, env: { ...base, ...env } });
  let stderr = "";
  child.stderr.on("data", (chunk) => (stderr = (stderr + chunk).slice(-2000)));
  child.stdin.on("error", () => {}); // Reported through `exited`.
  const exited = once(child, "exit").then(([code, signal]) => {
    throw new Error(`exited with ${signal ?? code}: ${stderr}`);
  });
  exited.catch(() => {});
  const running = () => child.exitCode === null && child.signalCode === null;
  const pids = () => (running() ? tree(child.pid) : []);
  return {
    child,
    pids,
    /** The promise's result, or an error as soon as the product exits. */
    orExit: (promise) => Promise.race([promise, exited]),
    async stop() {
      const processes = pids().map(track);
      child.kill("SIGTERM");
      await until(() => !running(), 3000);
      for (const each of processes) each.kill();
    },
  };
}
