/** A string always becomes a text node. Nothing in the page parses HTML. */
export type Child = Node | string | false | undefined;

type Tag = keyof HTMLElementTagNameMap;

export function el<T extends Tag>(
  tag: T,
  properties: Partial<HTMLElementTagNameMap[T]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[T] {
  const node = Object.assign(document.createElement(tag), properties);
  fill(node, children);
  return node;
}

export function fill(node: Element, children: Iterable<Child>): void {
  node.replaceChildren();
  for (const child of children) if (child) node.append(child);
}

export function button(label: string, onclick: () => unknown, className = ""): HTMLButtonElement {
  return el("button", { type: "button", className, onclick }, label);
}

export function reasonOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A place for the reason why an action failed. It takes no room while it is empty. */
export class Failure {
  readonly node = el("p", { className: "failure", role: "alert" });

  show(reason: string): void {
    this.node.textContent = reason;
  }

  async during(action: () => unknown): Promise<void> {
    this.node.textContent = "";
    try {
      await action();
    } catch (error) {
      this.show(reasonOf(error));
    }
  }
}

/** Its body is built when it is first opened. */
export function disclosure(summary: Child[], body: () => Child[], open = false): HTMLDetailsElement {
  const node = el("details", { open }, el("summary", {}, ...summary));
  const build = () => node.append(el("div", {}, ...body()));
  if (open) build();
  else node.addEventListener("toggle", build, { once: true });
  return node;
}
