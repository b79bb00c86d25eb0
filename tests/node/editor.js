import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createConnection } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Readable, Writable } from "node:stream";
import { json } from "node:stream/consumers";
import { client, ndJsonStream, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";
import { gate } from "./model.js";
import { binary, eventually } from "./world.js";

/** An editor on the protocol's own SDK, which drops what does not fit the schema; the end of the test checks that nothing was. */
export async function startEditor(world, { args = [], env, clientCapabilities = {} } = {}) {
  const child = spawn(binary, ["acp", ...args], { cwd: world.root, env: { ...world.env, SIDECAR_HOME: world.home, ...env } });
  const exited = once(child, "close");
  const [lines, updates, requests] = [[], [], []];
  let stderr = "";
  child.stdin.on("error", () => {});
  child.stderr.on("data", (data) => {
    stderr += data;
  });
  const hold = ({ params, signal }) => {
    const answer = gate();
    const choose = (optionId) => answer.open({ outcome: { outcome: "selected", optionId } });
    requests.push({ ...params, signal, answer: answer.open, choose });
    return answer;
  };
  const { agent } = client({ name: "test" })
    .onNotification("session/update", ({ params }) => void updates.push(params.update))
    .onRequest("session/request_permission", hold)
    .onRequest("elicitation/create", hold)
    .connect(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)));
  createInterface({ input: child.stdout }).on("line", (line) => lines.push(line));
  const frames = () => lines.map((line) => JSON.parse(line));
  world.later(async () => {
    child.stdin.end();
    await exited;
    for (const frame of frames()) assert.equal(frame.jsonrpc, "2.0");
    const sent = frames().flatMap(({ method, params }) => (method === "session/update" ? [params.update] : []));
    await eventually("the SDK has accepted every update", () => updates.length === sent.length);
    assert.deepEqual(updates, sent);
  });
  const editor = {
    ...{ child, exited, updates, frames, stderr: () => stderr },
    request: (method, params) => agent.request(method, params),
    hello: await agent.request("initialize", { protocolVersion: PROTOCOL_VERSION, clientCapabilities }),
    async open(params) {
      const reply = await agent.request(params?.sessionId ? "session/load" : "session/new", {
        cwd: world.project,
        mcpServers: [],
        ...params,
      });
      editor.sessionId = params?.sessionId ?? reply.sessionId;
      return reply;
    },
    async prompt(...blocks) {
      const prompt = blocks.map((block) => (typeof block === "string" ? { type: "text", text: block } : block));
      return (await agent.request("session/prompt", { sessionId: editor.sessionId, prompt })).stopReason;
    },
    cancel: () => agent.notify("session/cancel", { sessionId: editor.sessionId }),
    async asked() {
      await eventually("the editor is asked", () => requests.length);
      return requests.shift();
    },
    of: (kind) => updates.filter(({ sessionUpdate }) => sessionUpdate === kind),
    text: (kind = "agent_message_chunk") =>
      editor
        .of(kind)
        .map(({ content }) => content.text)
        .join(""),
    /** Each call with its updates applied. */
    calls: () =>
      editor
        .of("tool_call")
        .map((call) => Object.assign({}, ...updates.filter(({ toolCallId }) => toolCallId === call.toolCallId))),
    sees: (pattern) => eventually(`the editor sees ${pattern}`, () => pattern.test(JSON.stringify(updates))),
  };
  return editor;
}

/** A host that the test owns, and an editor with a new session on it. */
export async function startEditing(world, { mcpServers = [], ...options } = {}) {
  const host = await world.spawn();
  const editor = await startEditor(world, options);
  await editor.open({ mcpServers });
  return { host, editor, view: () => world.view(host, { id: editor.sessionId }) };
}

/** Signals the host of this world's home, whoever started it, and waits until it has gone. */
export async function endHost(world, signal) {
  const socket = createConnection(join(world.home, "gateway.sock"));
  socket.write('{"protocol":1,"id":1,"verb":"identify"}\n');
  process.kill((await json(socket)).result.pid, signal);
  await eventually("the host has gone", () => !world.processes().some((line) => line.includes(" serve")));
}

export const read = (world, name) => readFileSync(join(world.project, name), "utf8");
