import { SidecarError } from "./errors.js";

export interface ConnectionState {
  connection: "connected" | "reconnecting" | "closed";
  /** What last went wrong in the background, such as why the host cannot be reached. */
  error?: string;
}

export class Listeners<T> {
  #all = new Set<{ listener: (value: T) => void }>();

  add(listener: (value: T) => void): () => void {
    const entry = { listener };
    this.#all.add(entry);
    return () => void this.#all.delete(entry);
  }

  emit(value: T): void {
    for (const entry of [...this.#all]) {
      try {
        if (this.#all.has(entry)) entry.listener(value);
      } catch (error) {
        // Reported as uncaught, but only after the other listeners have had the value.
        queueMicrotask(() => {
          throw error;
        });
      }
    }
  }
}

/** Immutable state. `subscribe` and `getState` are bound, so they fit useSyncExternalStore as they are. */
export class Store<State extends ConnectionState> {
  #state: State;
  #listeners = new Listeners<State>();

  constructor(state: State) {
    this.#state = state;
  }

  readonly getState = (): State => this.#state;

  /** Calls the listener after each change. Returns the function that ends the subscription. */
  readonly subscribe = (listener: (state: State) => void): (() => void) => this.#listeners.add(listener);

  /** Resolves with the first state that passes the test, and rejects if it is closed first. */
  until(test: (state: State) => unknown): Promise<State> {
    return new Promise((resolve, reject) => {
      const check = (state: State) => {
        if (test(state)) resolve(state);
        else if (state.connection === "closed") reject(new SidecarError("closed", state.error ?? "this has been closed"));
        else return;
        stop();
      };
      const stop = this.subscribe(check);
      check(this.#state);
    });
  }

  protected update(change: Partial<State>): void {
    this.#state = { ...this.#state, ...change };
    this.#listeners.emit(this.#state);
  }
}
