import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { parse } from "smol-toml";
import { home } from "./attach.js";

export interface ShellModel {
  provider?: string;
  base_url?: string;
  api_key?: string;
  model?: string;
}

interface ModelSettings {
  provider?: string;
  name?: string;
  base_url?: string;
  api_key_env?: string;
  header_env?: object;
}

/**
 * The model that this shell's variables name, since the running host may have been started from another.
 * Settings that name a server win, and so do settings that cannot be read.
 */
export function shellModel(): ShellModel {
  let settings: ModelSettings;
  let saved: Record<string, string | undefined>;
  try {
    settings = (parse(readHome("sidecar.toml")).model ?? {}) as ModelSettings;
    saved = parseEnv(readHome(".env")) as typeof saved;
  } catch {
    return {};
  }
  if (settings.base_url || settings.api_key_env || Object.keys(settings.header_env ?? {}).length) return {};
  const get = (name: string) => process.env[name] || saved[name] || undefined;
  const onlyAnthropic =
    (settings.provider || "openai") === "openai" && !get("OPENAI_API_KEY") && !get("OPENAI_BASE_URL") && get("ANTHROPIC_API_KEY");
  const [vendor, usualUrl] =
    onlyAnthropic || settings.provider === "anthropic"
      ? ["ANTHROPIC", "https://api.anthropic.com/v1"]
      : ["OPENAI", "https://api.openai.com/v1"];
  if (!process.env[`${vendor}_BASE_URL`] && !process.env[`${vendor}_API_KEY`]) {
    return { model: settings.name || process.env[`${vendor}_MODEL`] || undefined };
  }
  // The key always travels with its own server, and never goes to the host's.
  return {
    provider: onlyAnthropic ? "anthropic" : undefined,
    base_url: get(`${vendor}_BASE_URL`) ?? usualUrl,
    api_key: get(`${vendor}_API_KEY`),
    model: settings.name || get(`${vendor}_MODEL`),
  };
}

function readHome(name: string): string {
  try {
    const bytes = readFileSync(join(home, name));
    return new TextDecoder(bytes[0] === 0xff ? "utf-16le" : bytes[0] === 0xfe ? "utf-16be" : "utf-8").decode(bytes);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return "";
    throw error;
  }
}
