import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { call } from "./model.js";
import { binary, newWorld, repo } from "./world.js";

const APP = `
import { connect, type SessionState, spawnSidecar } from "@sidecar/sdk";
declare const process: { argv: string[] };
const sidecar = await spawnSidecar({ binary: process.argv[2], home: process.argv[3] });
const client = await connect(sidecar);
const session = await client.createSession({ no_project: true });
session.on("message.delta", ({ payload }) => console.log(payload.text.toUpperCase()));
await session.wait(await session.submit("hi"));
const { messages }: SessionState = session.getState();
console.log(messages.length, (await client.call("ping", {})).pong);
client.close();
await sidecar.stop();
export function mistakes() {
  // @ts-expect-error
  client.call("prompt.submit", { session_id: "s" });
  // @ts-expect-error
  session.on("message.delta", ({ payload }) => payload.tool_id);
}`;

const PAGE = `
import * as sdk from "@sidecar/sdk";
const client = await sdk.connect(JSON.parse(process.argv[2]));
const session = await client.createSession({ no_project: true });
console.log("spawnSidecar" in sdk, (await session.wait(await session.submit("hi"))).result);
client.close();`;

test("the packed SDK installs elsewhere, where its types, the guide's program and its browser entry work", async (t) => {
  const world = await newWorld(t);
  const cwd = world.project;
  const run = async (program, args, options) => (await promisify(execFile)(program, args, { cwd, ...options })).stdout;
  // Packing builds, so it gets a copy: other tests are reading dist. ws is packed too, so that no registry is needed.
  const copy = join(world.root, "sdk");
  cpSync(join(repo, "sdk/ts"), copy, { recursive: true, filter: (path) => !path.endsWith("dist") });
  cpSync(join(repo, "node_modules/ws"), join(world.root, "node_modules/ws"), { recursive: true });
  cpSync(join(repo, "node_modules/@types"), join(world.root, "node_modules/@types"), { recursive: true });
  const env = {
    ...process.env,
    PATH: `${join(repo, "node_modules/.bin")}:${process.env.PATH}`,
    npm_config_update_notifier: "false",
  };
  const tarballs = await run("npm", ["pack", "--silent", "--offline", copy, join(world.root, "node_modules/ws")], { env });
  rmSync(join(world.root, "node_modules"), { recursive: true });
  writeFileSync(join(cwd, "package.json"), '{"type": "module"}');
  await run("npm", ["install", "--offline", "--no-audit", ...tarballs.match(/\S+\.tgz/g).map((name) => `./${name}`)], { env });

  writeFileSync(join(cwd, "app.ts"), APP);
  await run("tsc", ["--strict", "--module", "nodenext", "app.ts"], { env }).catch((error) => assert.fail(error.stdout));
  assert.equal(await run(process.execPath, ["app.js", binary, world.home], { env: world.env }), "DONE\n2 true\n");

  const guide = readFileSync(join(repo, "docs/embedding.md"), "utf8");
  writeFileSync(join(cwd, "agent.mjs"), guide.match(/```js\n(.*?)```/s)[1]);
  world.model.script([call("createNote", { title: "Shopping", text: "flour" })]);
  world.script("sidecar", `exec '${binary}' "$@"`);
  const guideEnv = { ...world.env, PATH: `${world.root}:${process.env.PATH}`, NOTES_API_KEY: "notes-key-0123456789" };
  const agent = promisify(execFile)(process.execPath, ["agent.mjs"], { cwd, env: guideEnv });
  agent.child.stdout.once("data", () => agent.child.stdin.end("y\n"));
  assert.equal((await agent).stdout, "Create the note Shopping? [y/n] done Map(1) { 'Shopping' => 'flour' }\n");

  const modules = new Set(["./browser.js"]);
  for (const name of modules) {
    const source = readFileSync(join(cwd, "node_modules/@sidecar/sdk/dist", name), "utf8");
    assert.doesNotMatch(source, /\b(process\.\w|Buffer\b)/, name);
    for (const [, imported] of source.matchAll(/(?:from|import) "(.*)";/g)) {
      assert.match(imported, /^\.\//, name);
      modules.add(imported);
    }
  }
  assert(modules.has("./session.js"));
  writeFileSync(join(cwd, "page.js"), PAGE);
  const flags = ["--conditions=browser", "--experimental-websocket"];
  assert.equal(await run(process.execPath, [...flags, "page.js", JSON.stringify(await world.spawn())]), "false done\n");
});
