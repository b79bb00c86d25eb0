import type { Session, wire } from "@sidecar/sdk/browser";
import { diffView } from "./diff.js";
import { button, type Child, el, Failure, fill } from "./dom.js";
import { count, visible, when } from "./text.js";

const MAX_DIFF_CHARS = 200_000;

/** The folder's checkpoints: what has changed since each, and the way back to it. */
export class Timeline {
  readonly toggle = button("Checkpoints", () => this.#setOpen(Boolean(this.node.hidden)));
  readonly node = el("aside", { ariaLabel: "Checkpoints", hidden: true, tabIndex: -1 });

  #session: Session;
  #failure = new Failure();
  #outcome = el("div", { className: "restored", role: "status" });
  #empty = el("p", { className: "muted" });
  #list = el("ol", { className: "timeline" });
  #rows = new Map<string, HTMLElement>();

  constructor(session: Session) {
    this.#session = session;
    const take = button("Take one now", () => this.#act(() => session.call("rollback.create", {})));
    const top = el("div", { className: "actions" }, el("h2", {}, "Checkpoints"), take);
    fill(this.node, [top, this.#failure.node, this.#outcome, this.#empty, this.#list]);
    this.toggle.ariaExpanded = "false";
    this.node.onkeydown = ({ key }) => (key === "Escape" ? this.#setOpen(false) : undefined);
    for (const type of ["tool.complete", "session.updated"] as const) session.on(type, () => this.node.hidden || this.#act());
  }

  #setOpen(open: boolean): void {
    this.node.hidden = !open;
    this.toggle.ariaExpanded = String(open);
    (open ? this.node : this.toggle).focus();
    this.#collapse();
    if (open) void this.#act();
  }

  #collapse(): void {
    this.#outcome.replaceChildren();
    for (const details of this.#list.querySelectorAll("details")) details.open = false;
  }

  /** Runs an action, and then reads the list again. Rows are kept, so an open diff stays open. */
  #act(action?: () => Promise<unknown>): Promise<void> {
    return this.#failure.during(async () => {
      await action?.();
      const { enabled, reason, checkpoints } = await this.#session.call("rollback.list");
      const off = `This session takes no checkpoints${reason ? `: ${reason}` : ". Sessions that start on this page do."}`;
      this.#empty.textContent = enabled ? "None yet. One is taken before each call that may change files." : off;
      this.#empty.hidden = checkpoints.length > 0;
      const rows = new Map(checkpoints.map((point) => [point.hash, this.#rows.get(point.hash) ?? this.#row(point)]));
      for (const [hash, row] of this.#rows) if (!rows.has(hash)) row.remove();
      for (const row of [...rows.values()].reverse()) if (!row.parentNode) this.#list.prepend(row);
      this.#rows = rows;
    });
  }

  #row(point: wire.Checkpoint): HTMLElement {
    const body = el("div");
    const failure = new Failure();
    const summary = el("summary", {}, el("span", {}, visible(point.message)), el("small", {}, when(new Date(point.timestamp))));
    const details = el("details", { name: "checkpoint" }, summary, failure.node, body);
    details.ontoggle = () => {
      body.replaceChildren();
      if (details.open) void failure.during(async () => fill(body, await this.#changes(point, failure)));
    };
    return el("li", {}, details);
  }

  async #changes({ hash }: wire.Checkpoint, failure: Failure): Promise<Child[]> {
    const { stat, diff, truncated } = await this.#session.call("rollback.diff", { hash, max_chars: MAX_DIFF_CHARS });
    const plan = el("div");
    return [
      el("p", { className: "muted" }, diff || stat ? "Changed since then:" : "Nothing has changed since then."),
      stat && el("pre", {}, visible(stat)),
      el(
        "p",
        {},
        button("Preview restore", () => failure.during(() => this.#preview(hash, false, plan, failure))),
      ),
      plan,
      diff && diffView(diff),
      truncated && el("p", { className: "muted" }, `The diff is cut at ${count(MAX_DIFF_CHARS, "character")}.`),
    ];
  }

  async #preview(hash: string, all: boolean, into: HTMLElement, failure: Failure): Promise<void> {
    const restore = (dry_run: boolean) => this.#session.call("rollback.restore", { hash, all, dry_run });
    const plan = await restore(true);
    if (!plan.success) throw new Error(plan.error);
    const confirm = async () => {
      // What was agreed to is the preview, and files may have changed while it was on screen.
      if (JSON.stringify(await restore(true)) !== JSON.stringify(plan)) {
        await this.#preview(hash, all, into, failure);
        throw new Error("Nothing was restored: the folder has changed since the preview. Check the new one.");
      }
      await this.#act(async () => this.#report(await restore(false)));
    };
    const again = () => failure.during(() => this.#preview(hash, !all, into, failure));
    const mine = el(
      "label",
      {},
      el("input", { type: "checkbox", checked: all, onchange: again }),
      " Also take back my own edits",
    );
    const go = button(
      "Restore",
      () => {
        go.disabled = true;
        return failure.during(confirm).then(() => {
          go.disabled = false;
        });
      },
      "primary",
    );
    const cancel = button("Cancel", () => {
      into.closest("details")?.querySelector("summary")?.focus();
      into.replaceChildren();
    });
    const card = el(
      "section",
      { className: "card", ariaLabel: "Preview", tabIndex: -1 },
      el("h2", {}, "A restore would do this"),
      ...describe(plan),
      (all || Boolean(plan.skipped_user_edits?.length)) && mine,
      el("div", { className: "actions" }, go, cancel),
    );
    fill(into, [card]);
    card.focus();
  }

  #report(result: wire.Restored): void {
    this.#collapse();
    const headline = result.success ? "Restored. The newest checkpoint undoes this." : `The restore failed: ${result.error}`;
    fill(this.#outcome, [el("p", { className: result.success ? "" : "failure" }, visible(headline)), ...describe(result)]);
    this.node.focus();
    this.node.scrollTop = 0;
  }
}

function describe(result: wire.Restored): Child[] {
  const deleted = new Set(result.deleted_files);
  const groups: [string, string[] | undefined][] = [
    ["Taken back", result.restored_files?.filter((file) => !deleted.has(file))],
    ["Deleted", result.deleted_files],
    ["Your edits, kept", result.skipped_user_edits],
    ["Too large, kept", result.skipped_oversize],
    ["Ignored, kept", result.skipped_ignored],
    ["Failed", result.failed_files],
    ["Conversation", result.history_removed ? [`Loses its latest turn: ${count(result.history_removed, "message")}`] : []],
  ];
  const facts = groups.flatMap(([name, lines]) =>
    lines?.length ? [el("dt", {}, name), el("dd", {}, visible(lines.join("\n")))] : [],
  );
  return [result.success && !result.restored_files?.length && el("p", {}, "No file changes."), el("dl", {}, ...facts)];
}
