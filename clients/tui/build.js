import { execSync } from "node:child_process";
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const here = dirname(fileURLToPath(import.meta.url));
const root = join(here, "../..");

/** @param {string} dir */
function manifest(dir) {
  try {
    return JSON.parse(readFileSync(join(dir, "package.json"), "utf8"));
  } catch {
    return undefined;
  }
}

function install() {
  const isInstalled = Object.entries(manifest(here).dependencies).every(([name, version]) =>
    [here, root].some((dir) => manifest(join(dir, "node_modules", name))?.version === version),
  );
  if (isInstalled) return;
  console.error("Installing the TUI's packages…");
  execSync("npm ci --ignore-scripts --no-audit --no-fund", { cwd: root, stdio: ["ignore", 2, 2] });
}

/** Ink's debugger is not installed, and with CI set Ink would draw nothing until it exits. */
const UNWANTED = /^(react-devtools-core|is-in-ci)$/;

/**
 * Makes one file of a program, which Node loads in under half the time.
 * @param {string} entry
 * @param {string} target
 */
export async function build(entry, target) {
  install();
  const esbuild = await import("esbuild");
  const { outputFiles } = await esbuild.build({
    entryPoints: [entry],
    bundle: true,
    minify: true,
    write: false,
    platform: "node",
    format: "esm",
    target: "node20",
    jsx: "automatic",
    alias: { "@sidecar/sdk": join(root, "sdk/ts/src/node.ts") },
    define: { "process.env.NODE_ENV": '"production"' },
    banner: { js: 'import { createRequire as makeRequire } from "node:module"; const require = makeRequire(import.meta.url);' },
    plugins: [
      {
        name: "unwanted",
        setup(bundler) {
          bundler.onResolve({ filter: UNWANTED }, ({ path }) => ({ path, namespace: "unwanted" }));
          bundler.onLoad({ filter: /./, namespace: "unwanted" }, () => ({ contents: "export default false" }));
        },
      },
    ],
  });
  await esbuild.stop();
  // Another start may be reading the old one.
  const draft = `${target}.${process.pid}`;
  mkdirSync(dirname(target), { recursive: true });
  writeFileSync(draft, outputFiles[0]?.contents ?? "");
  renameSync(draft, target);
}
