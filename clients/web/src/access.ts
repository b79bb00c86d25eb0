const AGAIN = "Run `sidecar web` for a new link, or press Enter where it is running.";

export const STALE_TOKEN = `The host does not accept this page's token: each start of the host makes a new one. ${AGAIN}`;

/**
 * Takes a credential out of the address, and returns the token. It is kept in
 * sessionStorage, which survives a reload and, unlike a cookie, is not shared with other ports.
 */
export async function signIn(): Promise<string> {
  const given = new URLSearchParams(`${location.hash.slice(1)}&${location.search.slice(1)}`);
  history.replaceState(null, "", "/");
  const code = given.get("code");
  const token = code ? await redeem(code) : given.get("token");
  if (token) {
    sessionStorage.setItem("token", token);
    const folder = given.get("cwd");
    if (folder) {
      sessionStorage.setItem("folder", folder);
      sessionStorage.removeItem("session");
    }
  }
  const known = sessionStorage.getItem("token");
  if (known) return known;
  if (code) throw new Error(`This link has expired or has been used: it works once, within two minutes. ${AGAIN}`);
  throw new Error(`This tab was opened without a link that lets it in. ${AGAIN}`);
}

async function redeem(code: string): Promise<string | undefined> {
  const response = await fetch("/api/web/token", { method: "POST", body: new URLSearchParams({ code }) });
  if (response.status === 401) return undefined;
  const body: { token?: string; error?: string } = await response.json();
  if (!response.ok) throw new Error(`The host refused the link (${body.error}). ${AGAIN}`);
  return body.token;
}
