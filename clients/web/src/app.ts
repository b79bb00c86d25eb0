import type { Client, Session } from "@sidecar/sdk/browser";
import { Chat } from "./chat.js";
import { button, el } from "./dom.js";
import { Sessions } from "./sessions.js";

/** The list of sessions beside the one that is open. */
export class App {
  #client: Client;
  #sessions: Sessions;
  #chat?: Chat;
  #main: HTMLElement = el("main");
  #menu = button("Sessions", () => this.#showList(true), "list-toggle");
  #switches = 0;

  constructor(client: Client) {
    this.#client = client;
    this.#sessions = new Sessions(client, { open: (id) => this.#open(id), create: (folder) => this.#create(folder) });
    this.#sessions.folder.value = sessionStorage.getItem("folder") ?? "";
    const shade = el("div", { className: "shade", onclick: () => this.#showList(false) });
    document.body.replaceChildren(this.#sessions.node, shade, this.#main);
    this.#sessions.node.onkeydown = ({ key }) => (key === "Escape" ? this.#showList(false) : undefined);
    addEventListener("keydown", (event) => this.#press(event));
    // Before the prompt and the cards, to which Esc means something else.
    addEventListener("keydown", (event) => this.#offerToVoice(event), { capture: true });
    for (const type of ["keyup", "blur"]) addEventListener(type, () => this.#chat?.talk.keyUp());
    addEventListener("focus", () => this.#sessions.refresh());
    addEventListener("pagehide", () => this.#keepDraft());
    client.subscribe(() => this.#sessions.refresh());
  }

  /** Returns to the tab's session, or starts one. */
  async start(): Promise<void> {
    const id = sessionStorage.getItem("session");
    const create = () => this.#create(this.#sessions.folder.value);
    await this.#sessions.failure.during(() => (id ? this.#open(id).catch(create) : create()));
    if (this.#chat) return;
    this.#showList(true);
    this.#sessions.refresh();
  }

  #press(event: KeyboardEvent): void {
    if (event.key !== "k" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    this.#showList(true);
  }

  #offerToVoice(event: KeyboardEvent): void {
    if (!this.#chat?.talk.keyDown(event)) return;
    event.preventDefault();
    event.stopPropagation();
  }

  #showList(shown: boolean): void {
    document.body.classList.toggle("listing", shown || !this.#chat);
    (shown ? this.#sessions.search : this.#chat?.composer.input)?.focus();
  }

  #open(session_id: string): Promise<void> {
    return this.#switchTo(this.#client.resumeSession({ session_id }));
  }

  async #create(folder: string): Promise<void> {
    await this.#switchTo(this.#client.createSession({ source: "gui", checkpoints: true, cwd: folder || undefined }));
    this.#sessions.folder.value = folder || (this.#chat?.session.getState().info.cwd ?? "");
    sessionStorage.setItem("folder", this.#sessions.folder.value);
  }

  #keepDraft(): void {
    if (!this.#chat) return;
    const [key, draft] = [`draft ${this.#chat.session.id}`, this.#chat.composer.input.value];
    if (draft) sessionStorage.setItem(key, draft);
    else sessionStorage.removeItem(key);
  }

  async #switchTo(opening: Promise<Session>): Promise<void> {
    const attempt = ++this.#switches;
    const session = await opening;
    if (attempt !== this.#switches) return;
    if (session !== this.#chat?.session) {
      this.#keepDraft();
      this.#chat?.session.close();
      this.#chat = new Chat(this.#client, session, this.#menu);
      this.#chat.composer.input.value = sessionStorage.getItem(`draft ${session.id}`) ?? "";
      this.#main.replaceWith(this.#chat.node);
      this.#main = this.#chat.node;
      sessionStorage.setItem("session", session.id);
      for (const type of ["session.title", "session.updated", "message.start", "message.complete"] as const) {
        session.on(type, () => this.#sessions.refresh());
      }
    }
    this.#sessions.current = session.id;
    this.#sessions.refresh();
    this.#showList(false);
  }
}
