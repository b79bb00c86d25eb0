import { parseArgs } from "node:util";

const MODES = ["read-only", "ask", "risk", "yolo"] as const;

export interface Flags {
  help?: boolean;
  continue?: boolean;
  resume?: string;
  model?: string;
  mode?: (typeof MODES)[number];
  remote?: string;
  local?: boolean;
}

export const USAGE = `Chats with sidecar in the current folder.

  -c, --continue        Go on with this folder's latest session
  -r, --resume SESSION  Go on with this session: an id, its start, or a title
  -m, --model NAME      The model of a new session
      --mode MODE       What asks first: ${MODES.join(", ")}
      --remote NAME     Work on a machine from [remotes] in sidecar.toml
      --local           Run new sessions' turns on this machine, although [relay] is set`;

export function readFlags(): Flags {
  const { values } = parseArgs({
    options: {
      help: { type: "boolean", short: "h" },
      continue: { type: "boolean", short: "c" },
      resume: { type: "string", short: "r" },
      model: { type: "string", short: "m" },
      mode: { type: "string" },
      remote: { type: "string" },
      local: { type: "boolean" },
    },
  });
  const mode = MODES.find((each) => each === values.mode);
  if (values.mode !== mode) throw new Error(`--mode must be one of ${MODES.join(", ")}`);
  if ([values.continue, values.resume, values.model].filter(Boolean).length > 1) {
    throw new Error("give only one of --continue, --resume and --model");
  }
  return { ...values, mode };
}
