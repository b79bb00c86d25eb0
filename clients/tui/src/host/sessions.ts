import { type Client, type Session, SidecarError, type wire } from "@sidecar/sdk";
import type { Flags } from "../flags.js";
import { shellModel } from "./model.js";

const client_env = process.env as Record<string, string>;

export async function openFirst(client: Client, flags: Flags): Promise<Session> {
  const id = flags.resume ? await find(client, flags.resume) : flags.continue ? await latest(client, flags) : undefined;
  if (!id) return create(client, flags);
  const session = await resume(client, id);
  if (flags.mode) await session.call("config.set", { key: "approval_mode", value: flags.mode });
  return session;
}

export function create(client: Client, { model, mode, remote, local }: Flags): Promise<Session> {
  const { api_key, ...shell } = shellModel();
  return client.createSession({
    ...shell,
    source: "tui",
    batch_approvals: true,
    checkpoints: true,
    cwd: remote ? undefined : process.cwd(),
    remote,
    local,
    client_env,
    model: model ?? shell.model,
    approval_mode: mode,
    getKey: api_key ? () => api_key : undefined,
  });
}

/** The session's server may not be this shell's, so the key goes with its address and the host compares them. */
export async function resume(client: Client, session_id: string): Promise<Session> {
  const session = await client.resumeSession({ session_id, client_env });
  const handOverKey = async () => {
    const { api_key, base_url } = shellModel();
    const { info } = await session.call("session.resume", { api_key, base_url, client_env, omit_messages: true });
    if (info.needs_key) await session.call("session.set_key"); // The host's own is all there is.
    await session.refresh();
  };
  const watch = async () => {
    for (;;) {
      await session.until(({ info, connection }) => info.needs_key && connection === "connected");
      const { snapshot } = session.getState();
      await handOverKey().catch(() => session.until((state) => state.snapshot !== snapshot));
    }
  };
  watch().catch(() => {}); // It ends when the session is closed.
  return session;
}

async function latest(client: Client, { remote }: Flags): Promise<string | undefined> {
  try {
    const where = remote ? { remote } : { workspace: process.cwd() };
    return (await client.call("session.resume", { latest: "tui", ...where, omit_messages: true })).session_id;
  } catch (error) {
    if (error instanceof SidecarError && error.reason === "not_found") return undefined;
    throw error;
  }
}

async function find(client: Client, name: string): Promise<string> {
  const found: wire.SessionRow[] = [];
  let cursor: string | undefined;
  do {
    const page = await client.call("session.list", { cursor, include_hidden: true });
    found.push(...page.sessions.filter(({ id, title }) => id.startsWith(name) || title === name));
    cursor = page.next_cursor;
  } while (cursor);
  if (found.length > 1)
    throw new Error(`${found.length} sessions match "${name}"; give more of the id, or pick one with /sessions`);
  if (!found[0]) throw new Error(`no session has the id or title "${name}"; /sessions lists them`);
  return found[0].id;
}
