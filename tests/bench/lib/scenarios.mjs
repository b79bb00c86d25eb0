// What is measured. A scenario gets a running sidecar and returns { metric: value }.
import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { commandLine, cpuTime, memory, track, wakeUps } from "./proc.mjs";
import { median, timed, until } from "./timing.mjs";

const TOOL_CALLS = 20;
const DELTAS = 20_000;
const DELTA_BYTES = 4;
const SESSIONS = 50;
const SETTLE_MS = 2000;
const GRACE_MS = 3000;

/** Runs one turn, and refuses the sample unless the whole script was seen at the client. */
async function turn(sidecar, session, { deltas = 1, calls = 0, command = "true", onApproval } = {}) {
  const seen = { bytes: 0, calls: 0 };
  await sidecar.prompt(session, calls ? `@bench run ${calls} ${command}` : `@bench say ${deltas}`, {
    onText: (text) => (seen.bytes += text.length),
    onExit: (code) => (seen.calls += code === 0),
    onApproval,
  });
  if (seen.bytes !== deltas * DELTA_BYTES || seen.calls !== calls) {
    throw new Error(`expected ${deltas * DELTA_BYTES} bytes and ${calls} calls, saw ${JSON.stringify(seen)}`);
  }
}

/** A session that has paid its one-off costs. */
async function warmSession(sidecar) {
  const session = await sidecar.newSession();
  await turn(sidecar, session, { calls: 1 });
  return session;
}

/** Starts a long command and returns once its process is running. */
async function startCommand(sidecar, command) {
  const session = await warmSession(sidecar);
  const ended = sidecar.prompt(session, `@bench run 1 ${command}`, {});
  ended.catch(() => {});
  const pid = await until(() => sidecar.pids().find((each) => commandLine(each) === command), 10_000, 20);
  if (!pid) throw new Error(`"${command}" never started`);
  const running = track(pid);
  await sleep(300);
  return { session, ended, running };
}

/** Not timed: initialises the home directory and checks that approvals work. */
export async function approval(sidecar) {
  let asked = 0;
  const onApproval = (request) => {
    asked++;
    return sidecar.approve(request);
  };
  const session = await sidecar.newSession({ approvals: true });
  await turn(sidecar, session, { calls: 1, command: "touch approved", onApproval });
  if (asked !== 1) throw new Error(`expected one approval request, saw ${asked}`);
  await sleep(SETTLE_MS);
  return {};
}

export async function startup(sidecar, spawnedAt) {
  const session = await sidecar.newSession();
  const coldStart = performance.now() - spawnedAt;
  await turn(sidecar, session, { calls: 1 });
  const firstTurn = performance.now() - spawnedAt;
  await sleep(SETTLE_MS);
  const pids = sidecar.pids();
  const idle = { idlePss: memory(pids, "Pss"), idleAnon: memory(pids, "Pss_Anon") };
  const before = wakeUps(pids);
  await sleep(SETTLE_MS);
  return { coldStart, firstTurn, ...idle, idleWakeUps: (1000 * Math.max(0, wakeUps(pids) - before)) / SETTLE_MS };
}

export async function turns(sidecar) {
  const session = await warmSession(sidecar);
  const samples = [];
  while (samples.length < 5) samples.push(await timed(() => turn(sidecar, session)));
  const emptyTurn = median(samples);
  const cpuBefore = cpuTime(sidecar.pids());
  const toolTurn = await timed(() => turn(sidecar, session, { calls: TOOL_CALLS }));
  const toolCpu = (cpuTime(sidecar.pids()) - cpuBefore) / TOOL_CALLS;
  return { emptyTurn, toolCall: (toolTurn - emptyTurn) / TOOL_CALLS, toolCpu };
}

export async function streaming(sidecar) {
  const session = await warmSession(sidecar);
  return { deltaRate: (1000 * DELTAS) / (await timed(() => turn(sidecar, session, { deltas: DELTAS }))) };
}

export async function interrupt(sidecar) {
  const { session, ended, running } = await startCommand(sidecar, "sleep 60");
  try {
    const [interruptTurn, gone] = await Promise.all([
      timed(() => ended),
      timed(() => until(() => !running.alive(), GRACE_MS)),
      sidecar.interrupt(session),
    ]);
    const interruptSurvivor = running.alive();
    return { interruptTurn, interruptSurvivor, ...(!interruptSurvivor && { interruptAll: Math.max(interruptTurn, gone) }) };
  } finally {
    running.kill();
  }
}

export async function crash(sidecar) {
  const { running } = await startCommand(sidecar, "sleep 600");
  const [root, ...descendants] = sidecar.pids().map(track);
  root.kill();
  await until(() => !running.alive(), GRACE_MS, 20);
  const orphan = running.alive();
  for (const each of descendants) each.kill();
  return { orphan };
}

export async function concurrency(sidecar) {
  await warmSession(sidecar);
  const concurrentWall = await timed(() => Promise.all(Array.from({ length: SESSIONS }, () => warmSession(sidecar))));
  await sleep(SETTLE_MS);
  return { concurrentWall, concurrentPss: memory(sidecar.pids(), "Pss") };
}

/** The cost of a bare `bash -c true`, spawned by a shell loop to leave out Node's slow fork. */
export async function spawnFloor() {
  const loop = "for i in {1..200}; do bash -c true; done";
  return (await timed(() => execFileSync("bash", ["-c", loop], { env: { PATH: "/usr/bin:/bin" }, stdio: "ignore" }))) / 200;
}

/** Each inner list shares one freshly spawned sidecar. */
export const PLAN = [[startup, turns, streaming, interrupt, crash], [concurrency]];
