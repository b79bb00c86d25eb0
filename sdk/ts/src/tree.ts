import { execFile } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 20;
const MAX_POLLS = 250;

/** Kills a process and its descendants, and waits for them. On Windows the host's job object takes them along. */
export async function killTree(root: number): Promise<void> {
  const tree = new Set([root]);
  const processes = await listProcesses();
  for (const member of tree) {
    for (const { pid, parent } of processes) if (parent === member) tree.add(pid);
  }
  for (const pid of tree) {
    try {
      process.kill(pid, "SIGKILL");
    } catch {
      // It has just ended.
    }
  }
  for (let polls = 0; polls < MAX_POLLS && (await listProcesses()).some(({ pid }) => tree.has(pid)); polls++)
    await sleep(POLL_MS);
}

/** The living processes, or none where there is no ps. */
async function listProcesses(): Promise<{ pid: number; parent: number }[]> {
  if (process.platform === "win32") return [];
  const table = await new Promise<string>((resolve) => {
    execFile("ps", ["-A", "-o", "pid=", "-o", "ppid=", "-o", "stat="], { maxBuffer: 1 << 26 }, (_, stdout) => resolve(stdout));
  });
  return Array.from(table.matchAll(/^ *(\d+) +(\d+) +[^Z ]/gm), ([, pid, parent]) => ({
    pid: Number(pid),
    parent: Number(parent),
  }));
}
