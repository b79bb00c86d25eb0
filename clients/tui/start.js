#!/usr/bin/env node
// Installs and bundles the TUI if its sources have changed, and starts it. With --build it stops before the start.
import { readdirSync, statSync } from "node:fs";
import { fileURLToPath } from "node:url";

const bundle = new URL("dist/tui.mjs", import.meta.url);

/** @param {string} name */
const locate = (name) => fileURLToPath(new URL(name, import.meta.url));

function isStale() {
  const built = statSync(bundle, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const sources = ["src/", "../../sdk/ts/src/"].flatMap((dir) =>
    readdirSync(locate(dir), { recursive: true }).map((name) => dir + name),
  );
  return [...sources, "build.js", "package.json"].some((name) => statSync(locate(name)).mtimeMs > built);
}

if (isStale()) {
  try {
    const { build } = await import("./build.js");
    await build(locate("src/main.ts"), fileURLToPath(bundle));
  } catch (error) {
    console.error(`sidecar: the TUI could not be built: ${error instanceof Error ? error.message : error}`);
    process.exit(1);
  }
}
if (process.argv[2] !== "--build") await import(bundle.href);
