import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { WithImages } from "@sidecar/sdk";
import { call, gate } from "./model.js";
import { ask, lastCall, newWorld } from "./world.js";

const tool = (name, run, more) => ({ name, description: name, input_schema: { type: "object" }, effect: "read", run, ...more });
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

test("whatever a handler returns or throws becomes the call's result", async (t) => {
  const world = await newWorld(t);
  const cases = [
    [tool("object", (args) => args), false, /^\{"a":1\}$/],
    [tool("text", async () => "plain"), false, /^plain$/],
    [tool("nothing", () => {}), false, /^/],
    [tool("throws", () => Promise.reject(new Error("no such note"))), true, /no such note/],
    [tool("unsendable", () => 1n), true, /BigInt/],
    [tool("huge", () => "x".repeat(33 << 20)), true, /larger than 32 MiB/],
    [tool("picture", () => new WithImages("a dot", [{ mime: "image/png", data: PIXEL }])), false, /a dot/],
  ];
  const { session } = await world.start({ toolsets: [], tools: cases.map(([each]) => each) });
  for (const [{ name }, isError, text] of cases) {
    world.model.script([call(name, { a: 1 })], ["ok"]);
    assert.equal((await ask(session, name)).outcome, "completed");
    assert.deepEqual([lastCall(session).name, lastCall(session).isError], [name, isError]);
    assert.match(lastCall(session).resultText, text);
  }
  assert.match(JSON.stringify(world.model.requests.at(-1)), /data:image\/png;base64/);
});

for (const reason of ["interrupted", "timeout", "disconnected"]) {
  test(`a handler's signal aborts with "${reason}", and the call is not repeated`, async (t) => {
    const world = await newWorld(t);
    const [started, aborted] = [gate(), gate()];
    let runs = 0;
    const run = async (_, { signal }) => {
      started.open(++runs);
      await once(signal, "abort");
      aborted.open(signal.reason);
      return "too late";
    };
    const { cable, session } = await world.start({ tools: [tool("slow", run, { timeout_s: reason === "timeout" ? 1 : 600 })] });
    const receipt = await session.callTool("slow");
    await started;
    if (reason === "interrupted") await session.interrupt();
    if (reason === "disconnected") cable.cut();
    assert.equal((await aborted).reason, reason);
    await session.wait(receipt);
    assert.deepEqual([runs, lastCall(session).isError], [1, true]);
  });
}

test("a session that was closed runs no handler, and one that is resumed runs the new ones", async (t) => {
  const world = await newWorld(t);
  const { host, client, session } = await world.start({ tools: [tool("who", () => "old")] });
  const other = await world.view(host, session);
  session.close();
  await other.wait(await other.callTool("who"));
  assert.match(lastCall(other).resultText, /nothing was run/);
  await client.resumeSession({ session_id: session.id, tools: [tool("who", () => "new")] });
  await other.wait(await other.callTool("who"));
  assert.equal(lastCall(other).result, "new");
});
