// Run by `go test ./tests -run '^$' -bench TypeScript -benchtime 1x`. The arguments are a plugin whose tool `noop` does nothing.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect, spawnSidecar } from "@sidecar/sdk";
import WebSocket from "ws";
import { call } from "./model.js";
import { ask, binary, newWorld } from "./world.js";

let cleanUp;
const world = await newWorld({ after: (action) => (cleanUp = action) });
const { home, env } = world;

/** Times work and its floor in turns, so that other load falls on both, and prints their medians. */
async function beside(name, rounds, work, floor) {
  const times = [[], []];
  for (let round = -2; round < rounds; round++) {
    for (const side of round % 2 ? [0, 1] : [1, 0]) {
      const took = await [work, floor][side]();
      if (round >= 0) times[side].push(took);
    }
  }
  const [a, b] = times.map((list) => list.sort((x, y) => x - y)[list.length >> 1]);
  console.log(`${name}: ${a.toPrecision(3)} ms beside ${b.toPrecision(3)} ms, ${(a / b).toFixed(2)}x`);
}

async function withSDK() {
  const started = performance.now();
  const sidecar = await spawnSidecar({ binary, home, env });
  const client = await connect(sidecar);
  await client.createSession({ no_project: true });
  const took = performance.now() - started;
  client.close();
  await sidecar.stop();
  return took;
}

async function bare() {
  const started = performance.now();
  const child = spawn(binary, ["serve", "--exit-with-stdin"], {
    env: { ...env, SIDECAR_HOME: home },
    stdio: ["pipe", "pipe", "ignore"],
  });
  const { url, token } = JSON.parse(await once(child.stdout, "data"));
  const socket = new WebSocket(`${url}/api/ws?token=${token}`);
  await once(socket, "message");
  socket.send(JSON.stringify({ jsonrpc: "2.0", id: 1, method: "session.create", params: { no_project: true } }));
  const [reply] = await once(socket, "message");
  const took = performance.now() - started;
  assert(JSON.parse(reply).result.session_id);
  socket.terminate();
  child.stdin.end();
  await once(child, "exit");
  return took;
}

await beside("spawn to first session, SDK beside bare", 61, withSDK, bare);

const settings = {
  plugins: { noop: { command: process.argv.slice(2) } },
  approvals: { allow: [{ tool: "noop" }, { tool: "own" }] },
};
const client = await world.connect(await world.spawn({ settings }));
const tools = [{ name: "own", description: "Does nothing.", input_schema: { type: "object" }, run: () => "ok" }];

/** One call among many in a reply, from the result before it to its own. */
async function oneCall(name) {
  const session = await client.createSession({ no_project: true, tools });
  const ends = [];
  session.on("tool.complete", ({ payload }) => payload.result_text === "ok" && ends.push(performance.now()));
  world.model.script(Array.from({ length: 51 }, (_, i) => call(name, {}, i)));
  await ask(session, "go");
  session.close();
  assert.equal(ends.length, 51);
  return (ends[50] - ends[0]) / 50;
}

await beside(
  "tool call, in-app beside plugin",
  41,
  () => oneCall("own"),
  () => oneCall("noop"),
);

/** The SDK's own work for one delta, fed to it as the socket would. */
async function oneDelta(messages) {
  const session = await client.createSession({ no_project: true });
  let seq = 0;
  const feed = (type, payload) => session.receive({ type, payload, seq: ++seq });
  for (let i = 0; i < messages; i++) feed("message.interim", { text: "said" });
  const started = performance.now();
  for (let i = 0; i < 20_000; i++) feed("message.delta", { text: "word " });
  const took = (performance.now() - started) / 20_000;
  assert.deepEqual([session.getState().messages.length, session.getState().live[0].text.length], [messages, 100_000]);
  session.close();
  return took;
}

await beside(
  "delta, 5,000 messages beside 50",
  21,
  () => oneDelta(5000),
  () => oneDelta(50),
);
await cleanUp();
