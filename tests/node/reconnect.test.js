import assert from "node:assert/strict";
import { createConnection } from "node:net";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { call, gate } from "./model.js";
import { ask, eventually, lastCall, newWorld, nextRequest, record, transcript } from "./world.js";

const away = (session) => session.until((state) => state.connection === "reconnecting");
const back = (session) => session.until((state) => state.connection === "connected");

test("however the connection is cut, every event arrives once and in order", async (t) => {
  const world = await newWorld(t);
  const { host, cable, session } = await world.start();
  const steady = await world.view(host, session);
  const [heard, expected] = [record(session), record(steady)];
  const gates = Array.from({ length: 30 }, gate);
  world.model.script(gates.flatMap((step, i) => [step, `${i}a `, `${i}b `]));
  const receipt = await session.submit("count");
  let seed = 7;
  for (const [i, step] of gates.entries()) {
    seed = (seed * 48271) % 2147483647;
    if (seed % 4 === 0) await back(session);
    if (seed % 4 === 1) await new Promise((resolve) => setTimeout(resolve, 48 + (seed % 9))); // near the reconnect itself
    cable.cut();
    step.open();
    await steady.until((state) => !state.running || state.live[0]?.text.endsWith(`${i}b `));
  }
  await Promise.all([session.wait(receipt), steady.wait(receipt)]);
  assert.deepEqual(heard, expected);
  assert.deepEqual(transcript(session), transcript(steady));
  assert.deepEqual(session.getState().snapshot, { count: 1, reason: "opened" });
});

test("when the host no longer has the events, the state is replaced and says so", async (t) => {
  const world = await newWorld(t);
  const { host, cable, session } = await world.start();
  const other = await world.view(host, session);
  cable.pull();
  await away(session);
  await assert.rejects(session.interrupt(), { reason: "disconnected" });
  world.model.script(Array(20).fill("long ".repeat(12_000)));
  await ask(other, "talk");
  cable.plug();
  assert.equal((await back(session)).snapshot.reason, "events_lost");
  assert.deepEqual(transcript(session), transcript(other));
});

test("a viewer that the host dropped for being slow subscribes again", async (t) => {
  const world = await newWorld(t);
  const { host, cable, session } = await world.start({}, { heartbeatMs: 600_000 });
  const other = await world.view(host, session);
  cable.clog();
  world.model.script([gate()]);
  await other.submit("hold the queue");
  for (let i = 0; i < 30; i++) await other.submit(`${i} ${"x".repeat(60_000)}`); // each session.info repeats the queue
  cable.unclog();
  const state = await session.until(({ snapshot }) => snapshot.reason === "events_lost");
  assert.equal(state.queue.length, 30);
  await other.call("prompt.cancel", { admission_id: state.queue[0].admission_id });
  await session.until(({ queue }) => queue.length === 29);
});

test("an input whose receipt was lost runs once, and those sent while away keep their order", async (t) => {
  const world = await newWorld(t);
  const { cable, session } = await world.start();
  cable.clog();
  const receipts = [session.submit("one")];
  await eventually("the host has run it", () => world.model.requests.length === 1);
  cable.pull();
  await away(session);
  receipts.push(session.submit("two"), session.submit("three"));
  cable.plug();
  await session.wait((await Promise.all(receipts))[2]);
  assert.deepEqual(
    transcript(session).filter((line) => line.startsWith("user")),
    ["user: one", "user: two", "user: three"],
  );
});

test("the heartbeat replaces a silent connection, and closing ends what waits", async (t) => {
  const world = await newWorld(t);
  const { cable, client, session } = await world.start({}, { heartbeatMs: 1000 });
  cable.clog();
  assert.match((await away(session)).error, /does not answer/);
  assert.equal((await ask(session, "still there?")).result, "done");
  cable.pull();
  await away(session);
  const waiting = session.submit("never sent");
  client.close();
  await assert.rejects(waiting, { reason: "closed" });
});

test("after a crash the lost turn shows, and the tools and the key are handed over again", async (t) => {
  const world = await newWorld(t);
  const crashed = gate();
  const host = await world.spawn({ onCrash: crashed.open });
  const key = "key-from-the-keychain-0123456789";
  const tools = [{ name: "now", description: "The time.", input_schema: { type: "object" }, effect: "read", run: () => "noon" }];
  const session = await (await world.connect(host)).createSession({
    cwd: world.project,
    approval_mode: "ask",
    tools,
    getKey: async () => key,
  });
  world.model.script([call("terminal", { command: "touch made" })], [call("now", {})]);
  const [first, second] = [await session.submit("one"), await session.submit("two")];
  await nextRequest(session);
  const { token } = host;
  process.kill(host.pid, "SIGKILL");
  assert.equal((await crashed).signal, "SIGKILL");
  await Promise.all([host.restart(), host.restart()]);
  assert.notEqual(host.token, token);
  assert.equal((await session.wait(first)).status, "unknown");
  const { lost, queue, requests, running, snapshot } = session.getState();
  assert.deepEqual([lost.text, queue[0].text, requests, running, snapshot.reason], ["one", "two", [], false, "restarted"]);
  await session.call("config.set", { key: "approval_mode", value: "risk" });
  await session.dismissLost();
  assert.equal((await session.wait(second)).outcome, "completed");
  assert.deepEqual([lastCall(session).result, session.getState().lost], ["noon", undefined]);
  assert.deepEqual(
    world.model.requests.map(({ authorization }) => authorization),
    Array(3).fill(`Bearer ${key}`),
  );
  await host.stop();
  assert(world.stored().includes("noon") && !world.stored().includes(key));
});

test("with a locked keychain, inputs wait until the app sets the key", async (t) => {
  const world = await newWorld(t);
  let getKey = () => "first-key-0123456789";
  const { host, session } = await world.start({ getKey: () => getKey() });
  getKey = () => Promise.reject(new Error("the keychain is locked"));
  await host.restart();
  const receipt = await session.submit("hi");
  await session.until(({ error, info, queue }) => error?.includes("keychain is locked") && info.needs_key && queue.length);
  await session.setKey("second-key-0123456789");
  await session.wait(receipt);
  assert.deepEqual(
    world.model.requests.map(({ authorization }) => authorization),
    ["Bearer second-key-0123456789"],
  );
  assert.equal(session.getState().error, undefined);
});

test("a session whose snapshot was lost on the way is created once", async (t) => {
  const world = await newWorld(t);
  const { host, cable, client } = await world.start();
  const other = await world.connect(host);
  const titles = async () => (await other.call("session.list", {})).sessions.filter(({ title }) => title === "Second");
  cable.clog();
  const creating = client.createSession({ title: "Second", no_project: true, getKey: () => "a-key-0123456789" });
  await eventually("the host has created it", async () => (await titles()).length);
  cable.cut();
  const { id } = await creating;
  assert.deepEqual(
    (await titles()).map(({ session_id }) => session_id),
    [id],
  );
});

test("an endpoint function can fetch a new ticket for each connection", async (t) => {
  const world = await newWorld(t);
  const host = await world.spawn();
  const control = async (verb, params) => {
    const socket = createConnection(join(world.home, "gateway.sock"));
    socket.write(`${JSON.stringify({ protocol: 1, id: 1, verb, params })}\n`);
    return (await json(socket)).result;
  };
  const client = await world.connect(async () => {
    const { api_origin: url, instance_id, served_profiles } = await control("identify");
    const { ticket } = await control("session-ticket", {
      profile_id: served_profiles[0].profile_id,
      instance_id,
      purpose: "interactive",
    });
    return { url, ticket };
  });
  const session = await client.createSession({ no_project: true });
  await host.restart();
  assert.equal((await ask(session, "hi")).result, "done");
});
