// Measures every product in drivers/ against the mock model. See README.md.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { loadavg, networkInterfaces, tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { report } from "./lib/report.mjs";
import { approval, PLAN, spawnFloor } from "./lib/scenarios.mjs";
import { deadline } from "./lib/timing.mjs";

const USAGE = "usage: tests/bench/run [--only name,...] [--runs N] [--json]";
const LIMIT_MS = 120_000;
const here = (path) => fileURLToPath(new URL(path, import.meta.url));

function options() {
  const string = { type: "string" };
  const { values } = parseArgs({ options: { peers: string, only: string, runs: string, json: { type: "boolean" } } });
  const known = readdirSync(here("drivers"))
    .map((file) => basename(file, ".mjs"))
    .toSorted((a, b) => (b === "sidecar") - (a === "sidecar"));
  const names = values.only?.split(",") ?? known;
  const runs = Number(values.runs ?? 7);
  if (!values.peers || !(runs >= 1) || names.some((name) => !known.includes(name))) {
    console.error(`${USAGE}\nproducts: ${known.join(", ")}`);
    process.exit(2);
  }
  return { peers: resolve(values.peers), names, runs, json: values.json };
}

async function prepare(name, { peers, scratch, modelUrl }) {
  const driver = await import(`./drivers/${name}.mjs`);
  const { version, directory, binary } = driver.locate(peers);
  const context = { peers, binary, modelUrl, home: join(scratch, name, "home"), cwd: join(scratch, name, "work") };
  for (const path of [context.home, context.cwd]) mkdirSync(path, { recursive: true });
  driver.configure(context);
  const installed = parseInt(execFileSync("du", ["-sb", directory], { encoding: "utf8" }), 10) / 2 ** 20;
  return { name, version, samples: { installed: [installed] }, errors: [], start: () => driver.start(context) };
}

/** Runs scenarios on one fresh sidecar. A failure is recorded and ends the list. */
async function measure(product, scenarios) {
  let sidecar;
  let step = "start";
  try {
    const spawnedAt = performance.now();
    sidecar = await deadline(product.start(), LIMIT_MS);
    for (const scenario of scenarios) {
      step = scenario.name;
      const values = await deadline(scenario(sidecar, spawnedAt), LIMIT_MS);
      for (const [key, value] of Object.entries(values)) product.samples[key] = [...(product.samples[key] ?? []), value];
    }
  } catch (error) {
    product.errors.push(`${step}: ${error.message}`);
    process.exitCode = 1;
  } finally {
    await sidecar?.stop();
  }
}

const { peers, names, runs, json } = options();
if (
  Object.values(networkInterfaces())
    .flat()
    .some((address) => !address.internal)
) {
  console.error("warning: not in a loopback-only network namespace; see README.md");
}
const scratch = mkdtempSync(join(tmpdir(), "bench-"));
const mock = spawn(process.execPath, [here("mock-model.mjs")], { stdio: ["ignore", "pipe", "inherit"] });
try {
  const modelUrl = String(await once(mock.stdout, "data")).trim();
  const products = await Promise.all(names.map((name) => prepare(name, { peers, scratch, modelUrl })));
  const floor = [];
  const load = [];
  for (const product of products) await measure(product, [approval]);
  for (let run = 0; run < runs; run++) {
    console.error(`run ${run + 1} of ${runs}`);
    load.push(loadavg()[0]);
    floor.push(await spawnFloor());
    for (const scenarios of PLAN) {
      // Products take turns, and a different one goes first in each run.
      for (const index of products.keys()) await measure(products[(index + run) % products.length], scenarios);
    }
  }
  const results = { runs, floor, load, products };
  console.log(json ? JSON.stringify(results) : report(results));
} finally {
  mock.kill();
  rmSync(scratch, { recursive: true, force: true });
}
