// An app with a command at work, for a test to kill.
import { connect, spawnSidecar } from "@sidecar/sdk";

const sidecar = await spawnSidecar({ binary: process.argv[2], home: process.argv[3] });
const session = await (await connect(sidecar)).createSession({ approval_mode: "yolo" });
await session.callTool("terminal", { command: "setsid sleep 301 & sleep 302" });
