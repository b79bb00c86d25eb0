import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer, request } from "node:http";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { read, startEditing, startEditor } from "./editor.js";
import { call } from "./model.js";
import { eventually, newWorld, repo } from "./world.js";

const everything = process.env.PATH.split(delimiter)
  .map((dir) => join(dir, "mcp-server-everything"))
  .find(existsSync);
const skip = !everything && !process.env.CI && "mcp-server-everything is not on PATH";
const SECRET = "hush-0123456789";

async function approve(world, editor, tool, args) {
  world.model.script([call(tool, args)]);
  const turn = editor.prompt("use it");
  (await editor.asked()).choose("once");
  await turn;
  assert.equal(editor.calls().at(-1).status, "completed");
  return editor.calls().at(-1).content[0].content.text;
}

test("an editor's server asks, serves one session, keeps its secrets, ends with the editor and returns on load", {
  skip,
}, async (t) => {
  const world = await newWorld(t);
  const env = [
    { name: "MY_TOKEN", value: SECRET },
    { name: "STAGE", value: "production" },
  ];
  const args = ["--api-key", "in-a-flag", "--token=after-a-sign", "--stage", "plain-words"];
  const start = `pwd >where; echo $MY_TOKEN >&2; ARGS="$*" exec ${everything}`;
  const mcpServers = [
    { name: "My tools", command: world.script("server", start), args, env },
    { name: "broken", command: world.script("broken", "echo bad key $MY_TOKEN >&2; exit 1"), args: [], env },
  ];
  const { editor } = await startEditing(world, { mcpServers });
  await editor.sees(/mcp_broken: .*editor's settings/);
  assert.equal(read(world, "where").trim(), world.project);
  const seen = await approve(world, editor, "mcp_My-tools_get-env", {});
  assert.match(seen, /"MY_TOKEN": ?"\*\*\*"/);
  assert.match(seen, /production/);
  assert(seen.includes("--api-key *** --token=*** --stage plain-words"), seen);
  assert.doesNotMatch(seen, /OPENAI|SIDECAR/);

  const other = await startEditor(world);
  await other.open();
  await other.prompt("hello");
  assert.doesNotMatch(JSON.stringify(world.model.requests.at(-1)), /mcp_/);

  editor.child.kill("SIGKILL");
  await eventually("the server has ended", () => !/everything|__mcp/.test(world.processes().join()));
  await other.open({ sessionId: editor.sessionId, mcpServers: mcpServers.slice(0, 1) });
  assert.match(await approve(world, other, "mcp_My-tools_echo", { message: "back" }), /Echo: back/);
  assert(![world.stored(), editor.stderr(), JSON.stringify([editor.updates, world.model.requests])].join().includes(SECRET));
});

test("a server on HTTP gets its headers", { skip }, async (t) => {
  const world = await newWorld(t);
  const preload = join(repo, "tests/testdata/mcp-servers/loopback.cjs");
  const server = spawn(process.execPath, ["--require", preload, everything, "streamableHttp"], { env: { HOME: world.root } });
  world.later(() => server.kill());
  const port = await new Promise((resolve) => {
    createInterface({ input: server.stdout }).on("line", (line) => line.startsWith("port ") && resolve(line.slice(5)));
  });
  const door = createServer((from, to) => {
    const { method, headers, url: path } = from;
    if (headers.authorization !== `Bearer ${SECRET}`) return to.writeHead(401).end();
    const onward = request({ host: "127.0.0.1", port, method, headers, path }, (reply) =>
      reply.pipe(to.writeHead(reply.statusCode, reply.headers)),
    );
    from.pipe(onward.on("error", () => to.destroy()));
  });
  await once(door.listen(0, "127.0.0.1"), "listening");
  world.later(() => door.close().closeAllConnections());
  const headers = [{ name: "Authorization", value: `Bearer ${SECRET}` }];
  const { editor } = await startEditing(world, {
    mcpServers: [{ type: "http", name: "web", url: `http://127.0.0.1:${door.address().port}/mcp`, headers }],
  });
  assert.match(await approve(world, editor, "mcp_web_echo", { message: "far" }), /Echo: far/);
  assert(!world.stored().includes(SECRET));
});

test("a server that is still starting ends with the editor", async (t) => {
  const world = await newWorld(t);
  await world.spawn();
  const editor = await startEditor(world);
  const mcpServers = [{ name: "mute", command: world.script("mute", "exec sleep 600"), args: [], env: [] }];
  const opening = assert.rejects(editor.open({ mcpServers }));
  await eventually("the server runs", () => world.processes().includes("sleep 600"));
  editor.child.kill("SIGKILL");
  const killed = Date.now();
  await opening;
  await eventually("the server has ended", () => !world.processes().includes("sleep 600"));
  assert(Date.now() - killed < 8000, "it was left until its start timed out");
});
