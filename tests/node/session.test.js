import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { test } from "node:test";
import { call, gate } from "./model.js";
import { ask, lastCall, newWorld, nextRequest, transcript } from "./world.js";

test("a reply streams in the live tail, leaves the history alone, and settles under the same key", async (t) => {
  const world = await newWorld(t);
  const { host, session } = await world.start();
  const [first, second] = [gate(), gate()];
  world.model.script([{ reasoning_content: "hm" }, "Hel", first, "lo", second]);
  const { getState } = session;
  const receipt = await session.submit("hi");
  const before = await session.until((state) => state.live[0]?.text === "Hel");
  const late = await world.view(host, session);
  first.open();
  const after = await session.until((state) => state.live[0]?.text === "Hello");
  await late.until((state) => state.live[0]?.text === "Hello");
  for (const key of ["messages", "requests", "queue", "info"]) assert.equal(after[key], before[key], key);
  assert.equal(before.live[0].text, "Hel");
  assert.equal(getState(), getState());
  second.open();
  assert.equal((await session.wait(receipt)).result, "Hello");
  const { messages, live, running, usage, info } = getState();
  assert.deepEqual(messages[1], { kind: "assistant", key: before.live[0].key, text: "Hello", reasoning: "hm" });
  assert.deepEqual([live, running, usage.total, info.title], [[], false, 12, "hi"]);
});

test("calls show live output and diffs, and the history equals a fresh snapshot's", async (t) => {
  const world = await newWorld(t);
  const { host, session } = await world.start();
  const command = "echo early; until [ -e go ]; do sleep 0.02; done";
  world.model.script([
    "Looking.",
    call("terminal", { command }),
    call("patch", { path: "a.txt", old_string: "old", new_string: "new" }, 1),
  ]);
  writeFileSync(join(world.project, "a.txt"), "old\n");
  const receipt = await session.submit("work");
  await session.until((state) => state.live[0]?.output?.includes("early"));
  const late = await world.view(host, session);
  assert.deepEqual(
    late.getState().live.map(({ args }) => args),
    [{ command }],
  );
  await session.steer("and be brief");
  writeFileSync(join(world.project, "go"), "");
  await Promise.all([session.wait(receipt), late.wait(receipt)]);
  assert.match(lastCall(session).diff, /\+new/);
  const fresh = transcript(await world.view(host, session));
  assert.deepEqual(
    fresh.map((line) => line.split(":")[0]),
    ["user", "assistant", "terminal", "patch", "steer", "assistant"],
  );
  assert.deepEqual(transcript(session), fresh);
  assert.deepEqual(transcript(late), fresh);
});

test("a request is shown to every viewer, and goes when one of them answers", async (t) => {
  const world = await newWorld(t);
  const { host, session } = await world.start({ approval_mode: "ask" });
  world.model.script([call("terminal", { command: "touch made" })], [call("clarify", { question: "Which?" })]);
  const receipt = await session.submit("go");
  const request = await nextRequest(session);
  const other = await world.view(host, session);
  assert.deepEqual([other.getState().requests, other.getState().live], [[request], []]);
  await other.respond(request, "deny", "not today");
  const { requests } = await session.until((state) => state.requests[0]?.kind === "clarify");
  assert.equal((await session.respond(request, "once")).status, "already_resolved");
  assert.match(lastCall(session).resultText, /not today/);
  await session.answer(requests[0], "the blue one");
  await session.wait(receipt);
  assert.match(lastCall(session).resultText, /the blue one/);
  assert.deepEqual([session.getState().requests, existsSync(join(world.project, "made"))], [[], false]);
});

test("a cancelled input, an interrupt and a failure each leave the right state", async (t) => {
  const world = await newWorld(t);
  const { session } = await world.start();
  world.model.script(["so far", gate()], [{ status: 400, message: "no such thing" }]);
  const first = await session.submit("one");
  const { admission_id } = await session.submit("two");
  await session.until((state) => state.live.length && state.queue[0]?.text === "two");
  await session.call("prompt.cancel", { admission_id });
  const { running, queue, live } = session.getState();
  assert.deepEqual([running, queue, live[0].text], [true, [], "so far"]);
  await session.interrupt();
  assert.equal((await session.wait(first)).outcome, "interrupted");
  await session.steer("three"); // with no turn to join
  const { messages } = await session.until((state) => state.messages.at(-1).level === "error");
  assert.deepEqual(
    messages.map((entry) => entry.level ?? entry.text),
    ["one", "so far", "interrupted", "three", "error"],
  );
  assert.match(messages.at(-1).text, /no such thing/);
});

test("another client's rewind, rename and delete reach the state", async (t) => {
  const world = await newWorld(t);
  const { host, session } = await world.start();
  await ask(session, "one");
  await ask(session, "two");
  const other = await world.view(host, session);
  const mutate = (operation, payload) => {
    const { revision: expected_revision, generation: expected_generation } = other.getState();
    return other.call("session.mutate", { operation, payload, request_id: operation, expected_revision, expected_generation });
  };
  await mutate("rename", { title: "Plans" });
  assert.equal((await session.until((state) => state.info.title === "Plans")).snapshot.count, 1);
  await mutate("rewind", { target_message_id: (await session.refresh()).messages[2].rowId });
  await session.until((state) => state.snapshot.count === 3);
  assert.deepEqual(transcript(session), ["user: one", "assistant: done"]);
  await other.until((state) => state.snapshot.reason === "changed");
  await mutate("delete", {});
  await assert.rejects(
    session.until(() => false),
    { reason: "closed", message: /deleted/ },
  );
});

test("a refusal names its reason and field, and the connection lives on", async (t) => {
  const world = await newWorld(t);
  const { host, client, session } = await world.start();
  await assert.rejects(session.submit(" "), { name: "SidecarError", reason: "invalid_params", field: "text" });
  await assert.rejects(session.submit("é".repeat(17 << 20)), { reason: "frame_too_large" });
  await assert.rejects(client.resumeSession({ session_id: "none" }), { reason: "not_found" });
  await assert.rejects(world.connect({ url: host.url, token: "wrong" }), { reason: "unauthorized" });
  await assert.rejects(world.connect({ url: "nowhere", token: "" }), { reason: "invalid_params", field: "url" });
  await assert.rejects(world.connect({ url: world.model.url, token: "" }), { reason: "disconnected" });
  assert.equal(await client.resumeSession({ session_id: session.id }), session);
  assert.equal((await ask(session, "hi")).result, "done");
  session.close();
  await assert.rejects(session.submit("more"), { reason: "closed" });
  assert.deepEqual(transcript(await client.resumeSession({ session_id: session.id })), ["user: hi", "assistant: done"]);
});

test("a refusal is one close frame, because Chromium hides the code after a second", async (t) => {
  const world = await newWorld(t);
  const headers = {
    connection: "upgrade",
    upgrade: "websocket",
    "sec-websocket-version": 13,
    "sec-websocket-key": `${"A".repeat(22)}==`,
  };
  const [, socket, head] = await once(get(`${(await world.spawn()).url}/api/ws?token=wrong`, { headers }), "upgrade");
  socket.write(Buffer.from([0x88, 0x82, 0, 0, 0, 0, 4401 >> 8, 4401 & 0xff])); // the browser's reply
  const sent = Buffer.concat([head, await buffer(socket)]);
  assert.deepEqual([sent[0], sent.readUint16BE(2), sent.length], [0x88, 4401, 2 + sent[1]]);
});
