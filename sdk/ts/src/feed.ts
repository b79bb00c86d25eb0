import { hasReason } from "./errors.js";
import type { Link } from "./link.js";
import type { HostEvent } from "./protocol.js";
import type { SnapshotReason } from "./state.js";
import type { ResumeParams, Snapshot } from "./wire.js";

export interface FeedReader {
  /** What the host must be told again with every subscription. */
  resumeParams(): ResumeParams;
  /** Each event comes once and in order. `inSnapshot` says that the last snapshot already shows its effect. */
  event(event: HostEvent, inSnapshot: boolean): void;
  snapshot(snapshot: Snapshot, reason: SnapshotReason): void;
  caughtUp(): void;
  failed(error: unknown): void;
}

const RETRY_MS = 1000;

/** Turns one session's events, over any number of sockets, into one unbroken sequence. */
export class Feed {
  subscriptionId: string;

  #reader: FeedReader;
  #link?: Link;
  #epoch: string;
  #hostEpoch: number;
  #delivered: number;
  #snapshotSeq: number;
  /** Live events wait here while the feed catches up. A new attempt has a new array. */
  #held?: HostEvent[];
  #wantsSnapshot = false;
  #retry?: ReturnType<typeof setTimeout>;

  constructor(link: Link, snapshot: Snapshot, reader: FeedReader) {
    this.#link = link;
    this.#reader = reader;
    this.subscriptionId = snapshot.subscription_id;
    this.#epoch = snapshot.replay_epoch;
    this.#hostEpoch = snapshot.authority_epoch;
    this.#delivered = this.#snapshotSeq = snapshot.last_sequence;
  }

  get behind(): boolean {
    return this.#held !== undefined;
  }

  /** Goes on over another socket, or without one pauses. */
  use(link: Link | undefined): void {
    this.#link = link;
    void this.#catchUp();
  }

  /** Replaces the reader's state with the host's, now or as soon as there is a socket. */
  refresh(): void {
    this.#wantsSnapshot = true;
    if (!this.#held) void this.#catchUp();
  }

  receive(event: HostEvent): void {
    if (this.#held) this.#held.push(event);
    else if (event.type === "session.replay_gap") void this.#catchUp();
    else if (event.seq === undefined) this.#reader.event(event, false);
    else if (event.seq > this.#delivered + 1 && event.seq > this.#snapshotSeq + 1) void this.#catchUp();
    else this.#deliver(event);
  }

  #deliver(event: HostEvent): void {
    if (event.seq === undefined || event.seq <= this.#delivered) return;
    this.#delivered = event.seq;
    this.#reader.event(event, event.seq <= this.#snapshotSeq);
  }

  async #catchUp(): Promise<void> {
    const link = this.#link;
    // No replay has these.
    const held = this.#held?.filter(({ seq, type }) => seq === undefined && type.startsWith("voice.")) ?? [];
    const overtaken = () => this.#held !== held;
    this.#held = held;
    clearTimeout(this.#retry);
    if (!link) return;
    try {
      const params = this.#reader.resumeParams();
      const head = await link.call("session.resume", { ...params, omit_messages: true });
      const position = { session_id: head.session_id, replay_epoch: this.#epoch, last_sequence: this.#position() };
      const replay = await link.call("session.events.since", position);
      if (overtaken()) return;
      this.subscriptionId = head.subscription_id;
      for (const event of replay.events) if (!overtaken()) this.#deliver(event as HostEvent);
      if (replay.snapshot_required || this.#wantsSnapshot) {
        this.#wantsSnapshot = false;
        const snapshot = await link.call("session.resume", params).catch((error) => {
          this.#wantsSnapshot = true;
          throw error;
        });
        if (overtaken()) return;
        this.#adopt(snapshot, replay.snapshot_required);
      }
    } catch (error) {
      // After a disconnect, the next socket starts another attempt.
      if (overtaken() || hasReason(error, "disconnected", "closed")) return;
      this.#retry = setTimeout(() => this.#catchUp(), RETRY_MS);
      return this.#reader.failed(error);
    }
    if (overtaken()) return;
    this.#held = undefined;
    for (const event of held) this.receive(event);
    if (this.#held) return;
    if (this.#wantsSnapshot) this.refresh();
    else this.#reader.caughtUp();
  }

  #position(): number {
    return Math.max(this.#delivered, this.#snapshotSeq);
  }

  #adopt(snapshot: Snapshot, lost: boolean): void {
    const restarted = snapshot.authority_epoch !== this.#hostEpoch;
    if (snapshot.replay_epoch !== this.#epoch) this.#delivered = 0;
    this.subscriptionId = snapshot.subscription_id;
    this.#epoch = snapshot.replay_epoch;
    this.#hostEpoch = snapshot.authority_epoch;
    this.#snapshotSeq = snapshot.last_sequence;
    this.#reader.snapshot(snapshot, restarted ? "restarted" : lost ? "events_lost" : "changed");
  }
}
