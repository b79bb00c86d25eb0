import { connect, SidecarError } from "@sidecar/sdk/browser";
import { STALE_TOKEN, signIn } from "./access.js";
import { App } from "./app.js";
import { el, reasonOf } from "./dom.js";
import { inline } from "./inline.js";

async function start(): Promise<void> {
  const client = await connect({ url: location.origin, token: await signIn() });
  await new App(client).start();
}

function explain(error: unknown): void {
  const stale = error instanceof SidecarError && error.reason === "unauthorized";
  const text = el("p", { role: "alert" }, inline(stale ? STALE_TOKEN : reasonOf(error)));
  document.body.replaceChildren(el("main", { className: "locked" }, el("h1", {}, "This page is not connected"), text));
}

// A new link that is pasted into this tab differs only in its fragment, which loads nothing.
addEventListener("hashchange", () => location.reload());
start().catch(explain);
