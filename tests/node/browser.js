// Drives Chromium for tests/harness/browser.go: one JSON line in for each step, and one out.
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const browser = await chromium.launch({
  executablePath: process.argv[2],
  chromiumSandbox: process.getuid() !== 0,
  args: [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    ...process.argv.slice(4),
  ],
});
const tabs = new Map();

const steps = {
  async open(tab) {
    tab.page = await browser.newPage({ viewport: { width: 1200, height: 760 } });
    tab.faults = [];
    tab.page.setDefaultTimeout(Number(process.argv[3]));
    tab.page.on("pageerror", (error) => tab.faults.push(String(error)));
    tab.page.on("console", (line) => /Content Security Policy|Trusted/.test(line.text()) && tab.faults.push(line.text()));
  },
  async close({ page, faults }) {
    await page.close();
    if (faults.length) throw new Error(faults.join("\n"));
  },
  // Passes the socket on, but no events from the first of this type on.
  lose: ({ page }, type) =>
    page.routeWebSocket(/api\/ws/, (socket) => {
      let losing = false;
      socket.connectToServer().onMessage((frame) => {
        const event = JSON.parse(frame).params?.type;
        losing ||= event === type;
        if (!losing || !event) socket.send(frame);
      });
    }),
  go: async ({ page }, url) => void (await page.goto(url)),
  reload: async ({ page }) => void (await page.reload()),
  click({ page }, pattern) {
    const name = new RegExp(pattern);
    return page
      .getByRole("button", { name })
      .or(page.locator("summary", { hasText: name }))
      .first()
      .click();
  },
  fill: ({ page }, label, text) => page.getByLabel(label, { exact: true }).first().fill(text),
  choose: ({ page }, label, value) => page.getByLabel(label).selectOption(value),
  press: ({ page }, key) => page.keyboard.press(key),
  keyDown: ({ page }, key) => page.keyboard.down(key),
  keyUp: ({ page }, key) => page.keyboard.up(key),
  async hold({ page }, label) {
    await page.getByLabel(label).hover();
    await page.mouse.down();
  },
  letGo: ({ page }) => page.mouse.up(),
  permit: ({ page }, permission) => page.context().grantPermissions([permission]),
  sees: ({ page }, selector, text) => page.locator(selector, { hasText: text }).filter({ visible: true }).first().waitFor(),
  gone: ({ page }, selector) => page.locator(selector).filter({ visible: true }).first().waitFor({ state: "detached" }),
  eval: async ({ page }, expression) => String(await page.evaluate(expression)),
  async resize({ page }, width, colorScheme) {
    await page.setViewportSize({ width, height: 760 });
    await page.emulateMedia({ colorScheme });
  },
  // The seconds of processor time that the main thread has used since this step first ran.
  async busy(tab) {
    if (!tab.devtools) {
      tab.devtools = await tab.page.context().newCDPSession(tab.page);
      await tab.devtools.send("Performance.enable", { timeDomain: "threadTicks" });
    }
    const { metrics } = await tab.devtools.send("Performance.getMetrics");
    return metrics.find(({ name }) => name === "TaskDuration").value;
  },
  picture: async ({ page }, path) => void (await page.screenshot({ path })),
};

async function run({ id, tab, step, args }) {
  if (!tabs.has(tab)) tabs.set(tab, {});
  try {
    console.log(JSON.stringify({ id, value: String(await steps[step](tabs.get(tab), ...(args ?? []))) }));
  } catch (error) {
    const shown = await tabs
      .get(tab)
      .page?.evaluate("document.body.innerText")
      .catch(() => "nothing");
    console.log(JSON.stringify({ id, error: `${error.message}\nThe page shows:\n${shown?.slice(-3000)}` }));
  }
}

for await (const line of createInterface(process.stdin)) void run(JSON.parse(line));
await browser.close();
