import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { binary, eventually, newWorld, repo } from "./world.js";

const atWork = (world) =>
  eventually("a plugin and both commands run", () =>
    [/ __plugin /, /^sleep 301/, /^sleep 302/].every((name) => world.processes().some((line) => name.test(line))),
  );

test("SIGKILL of the app ends the host, its plugins and its commands", async (t) => {
  const world = await newWorld(t);
  const app = spawn(process.execPath, [join(repo, "tests/node/parent.js"), binary, world.home], {
    cwd: world.project,
    env: world.env,
    stdio: "inherit",
  });
  world.later(() => app.kill("SIGKILL"));
  await atWork(world);
  app.kill("SIGKILL");
  await eventually("nothing is left", () => world.processes().length === 0);
});

for (const hangs of [false, true]) {
  test(`stop() resolves when the whole tree is gone${hangs ? ", even if the host hangs" : ""}`, async (t) => {
    const world = await newWorld(t);
    const host = await world.spawn({ timeoutMs: hangs ? 5000 : 60_000, onCrash: () => assert.fail("a stop is no crash") });
    const session = await (await world.connect(host)).createSession({ cwd: world.project, approval_mode: "yolo" });
    await session.callTool("terminal", { command: "setsid sleep 301 & sleep 302" });
    await atWork(world);
    if (hangs) process.kill(host.pid, "SIGSTOP");
    await host.stop();
    assert.deepEqual(world.processes(), []);
    await assert.rejects(host.restart(), { reason: "closed" });
  });
}

test("inline settings take effect, and a refusal carries the host's own reason", async (t) => {
  const world = await newWorld(t);
  const refused = (options, message) => assert.rejects(world.spawn(options), { reason: "start_failed", message });
  await refused({ settings: { agent: { max_stepz: 1 } } }, /^--settings: .*max_stepz/);
  const newer = world.script("newer", `exec '${binary}' serve --exit-with-stdin --api-version 2`);
  await refused({ binary: newer }, /^the app speaks API version 2/);
  const host = await world.spawn({ settings: { approvals: { mode: "ask" } } });
  await refused({}, /^[^\n]*app hôme/);
  const session = await (await world.connect(host)).createSession({ no_project: true });
  assert.equal(session.getState().info.approval_mode, "ask");
});

test("a binary that is missing, mute or something else is reported, and not left running", async (t) => {
  const world = await newWorld(t);
  const plain = world.script("plain", "");
  chmodSync(plain, 0o644);
  for (const [binary, message, timeoutMs] of [
    [join(world.root, "none"), /no sidecar binary at/],
    [join(plain, "below"), /cannot run/],
    [plain, /chmod \+x/],
    [world.script("quits", "exit 0"), /ended with code 0 before it was ready$/],
    [world.script("noisy", "yes noise | head -n 200000 >&2; echo 'sidecar: the reason' >&2; exit 1"), /^the reason$/],
    [world.script("mute", "sleep 300"), /not ready within 300 ms/, 300],
    [world.script("junk", "echo hello; exec sleep 300"), /not a sidecar binary: it printed "hello/],
    [world.script("json", "echo null; exec sleep 300"), /not a sidecar binary/],
    [world.script("endless", "exec cat /dev/zero"), /not a sidecar binary/],
  ]) {
    await assert.rejects(world.spawn({ binary, timeoutMs }), { reason: "start_failed", message });
    assert.deepEqual(world.processes(), []);
  }
  await assert.rejects(world.spawn({ home: undefined }), { field: "home" });
});
