import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createConnection, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { connect, spawnSidecar } from "@sidecar/sdk";
import { startModel } from "./model.js";

export const repo = fileURLToPath(new URL("../..", import.meta.url));
export const binary = process.env.SIDECAR_BINARY;
assert(binary, "set SIDECAR_BINARY to a built sidecar, or run `go test ./tests -run TypeScript`");

/** A user's machine in miniature. When the test ends, none of its processes may be left. */
export async function newWorld(t) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "w")));
  const [home, project, temp] = ["app hôme", "project", "tmp"].map((name) => join(root, name));
  for (const dir of [project, temp]) mkdirSync(dir);
  const model = await startModel();
  const env = {
    ...Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined])),
    ...{ PATH: process.env.PATH, HOME: root, TMPDIR: temp, SHELL: "/bin/sh", GORACE: "atexit_sleep_ms=0" },
    ...{ OPENAI_BASE_URL: model.url, OPENAI_MODEL: "scripted" },
  };
  const cleanUps = [];
  const world = {
    ...{ root, home, project, model, env },
    later: (cleanUp) => cleanUps.unshift(cleanUp),
    async spawn(options) {
      const host = await spawnSidecar({ binary, home, env, ...options });
      world.later(host.stop);
      return host;
    },
    async connect(endpoint, options) {
      const client = await connect(endpoint, options);
      world.later(() => client.close());
      return client;
    },
    /** A host, and a session whose client reaches it through a cable that the test can pull. */
    async start(sessionOptions, connectOptions) {
      const host = await world.spawn();
      const cable = await newCable(host);
      world.later(cable.close);
      const client = await world.connect(() => ({ url: cable.url, token: host.token }), connectOptions);
      return { host, cable, client, session: await client.createSession({ cwd: project, ...sessionOptions }) };
    },
    /** A second client's view of a session. */
    view: async (host, session) => (await world.connect(host)).resumeSession({ session_id: session.id }),
    script(name, body) {
      writeFileSync(join(root, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
      return join(root, name);
    },
    /** The command lines of all that runs with this world's HOME. It needs Linux's /proc. */
    processes: () =>
      readdirSync("/proc")
        .filter((pid) => `\0${readOrEmpty(`/proc/${pid}/environ`)}`.includes(`\0HOME=${root}\0`))
        .map((pid) => readOrEmpty(`/proc/${pid}/cmdline`).replaceAll("\0", " ").trim()),
    stored: () =>
      readdirSync(home, { recursive: true })
        .map((name) => readOrEmpty(join(home, name)))
        .join(),
  };
  t.after(async () => {
    for (const cleanUp of cleanUps) await cleanUp();
    model.close();
    await eventually("every process of the test has ended", () => world.processes().length === 0);
    rmSync(root, { recursive: true });
  });
  return world;
}

function readOrEmpty(path) {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}

/** Waits for something that sends no event, such as a process's end. */
export async function eventually(what, happened) {
  for (const deadline = Date.now() + 60_000; !(await happened()); await sleep(10)) {
    assert(Date.now() < deadline, `waited in vain until ${what}`);
  }
}

/** A TCP relay to the host's current port. */
async function newCable(host) {
  const pairs = new Set();
  let pulled = false;
  const server = createServer({ noDelay: true }, (near) => {
    if (pulled) return near.destroy();
    const far = createConnection({ port: new URL(host.url).port, host: "127.0.0.1", noDelay: true });
    const pair = { near, far };
    pairs.add(pair);
    for (const end of [near, far]) {
      end.on("error", () => {}).on("close", () => [near.destroy(), far.destroy(), pairs.delete(pair)]);
    }
    near.pipe(far).pipe(near);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const each = (action) => [...pairs].map(action);
  const cut = () => each(({ near }) => near.destroy());
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    cut,
    pull() {
      pulled = true;
      cut();
    },
    plug() {
      pulled = false;
    },
    /** Holds back what the host sends on the open connections. */
    clog: () => each(({ near, far }) => far.unpipe(near)),
    unclog: () => each(({ near, far }) => far.pipe(near)),
    close: () => [cut(), server.close()],
  };
}

/** What a view and a snapshot must agree on. */
export function transcript(session) {
  const stored = session.getState().messages.filter((entry) => entry.kind === "call" || (entry.kind !== "notice" && entry.text));
  return stored.map((entry) =>
    entry.kind === "call" ? `${entry.name}: ${entry.resultText}` : `${entry.via ?? entry.kind}: ${entry.text}`,
  );
}

export function record(session) {
  const events = [];
  session.on("*", (event) => events.push(event));
  return events;
}

export const ask = async (session, text, options) => session.wait(await session.submit(text, options));
export const nextRequest = async (session) => (await session.until((state) => state.requests.length)).requests[0];
export const lastCall = (session) => session.getState().messages.findLast(({ kind }) => kind === "call");
