// A real server for each test, and the steps that several tests take.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

import AxeBuilder from "@axe-core/playwright";
import { test as base, expect } from "@playwright/test";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const binary = process.env.CAMPAIGN_LEDGER_BIN ?? join(root, "target/debug/campaign-ledger");

export async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await new Promise((resolve) => probe.close(resolve));
  return port;
}

class Server {
  token = "an-admin-token-for-the-browser-tests";
  home = mkdtempSync(join(tmpdir(), "ledger-"));
  log = "";
  /** What the binary is run through. */
  prefix = ["env"];

  async start(...flags) {
    this.port ??= await freePort();
    this.flags ??= flags;
    this.url = `http://127.0.0.1:${this.port}`;
    this.process = spawn(this.prefix[0], [...this.prefix.slice(1), binary, "serve", "--data-dir", this.home, "--listen", `127.0.0.1:${this.port}`, ...this.flags], {
      env: { ...process.env, HOME: this.home, CAMPAIGN_LEDGER_ADMIN_TOKEN: this.token, RUST_LOG: "debug" },
    });
    this.process.stderr.on("data", (data) => (this.log += data));
    const [greeting] = await once(this.process.stdout, "data");
    this.link = String(greeting).match(/http\S+sign-in\S+/)[0];
  }

  async kill() {
    if (!this.process || this.process.signalCode || this.process.exitCode !== null) return;
    this.process.kill("SIGKILL");
    await once(this.process, "exit");
  }

  async call(method, body) {
    const headers = { "content-type": "application/json", authorization: `Bearer ${this.token}` };
    const answer = await fetch(`${this.url}/campaignledger.v1.${method}`, { method: "POST", headers, body: JSON.stringify(body) });
    expect(answer.status, await answer.clone().text()).toBe(200);
    return answer.json();
  }

  do(campaign, command) {
    return this.call("LedgerService/Execute", { campaign, command });
  }

  async rolls(campaign) {
    return (await this.call("AuditService/ListRolls", { campaign, pageSize: 1000 })).rolls ?? [];
  }

  async invite(campaign, character) {
    const made = await this.call("AccessService/CreateToken", { campaign, role: "ROLE_PLAYER", characters: [character] });
    const { path } = await this.call("AccessService/CreateSignInLink", { campaign, tokenId: made.tokenId });
    return { ...made, link: this.url + path };
  }
}

export const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
  server: async ({}, use) => {
    const server = new Server();
    await use(server);
    await server.kill();
    rmSync(server.home, { recursive: true });
  },
  // Signs a new browser in. A script error, or anything that the content security policy blocks, fails the test.
  signIn: async ({ browser }, use) => {
    const [faults, contexts] = [[], []];
    await use(async (link, options = {}) => {
      const context = await browser.newContext(options);
      contexts.push(context);
      const page = await context.newPage();
      page.on("pageerror", (error) => faults.push(error.message));
      page.on("console", (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()));
      page.on("request", (request) => new URL(request.url()).origin !== new URL(link).origin && faults.push(request.url()));
      await page.goto(link);
      await page.getByRole("button", { name: "Sign in as" }).click();
      await page.waitForURL((url) => url.pathname !== "/sign-in");
      return page;
    });
    await Promise.all(contexts.map((context) => context.close()));
    expect(faults).toEqual([]);
  },
});

export const PHONE = { viewport: { width: 390, height: 844 } };

export const menu = (page, name) => page.getByRole("navigation").getByRole("link", { name }).click();

export async function fill(scope, fields) {
  for (const [label, value] of Object.entries(fields)) {
    const field = scope.getByLabel(label, { exact: true }).or(scope.getByRole("combobox", { name: label, exact: true }));
    if (!(await field.isVisible())) await field.evaluate((element) => element.closest("details")?.setAttribute("open", ""));
    if (value === true) await field.check();
    else if ((await field.evaluate((element) => element.tagName)) === "SELECT") await field.selectOption({ label: value });
    else {
      // In Firefox, Playwright types into a number field beside what is there.
      await field.evaluate((element) => (element.value = ""));
      await field.fill(String(value));
    }
  }
}

/** Opens a command's dialog by its link, fills it, sends it, and waits for the page to be done with it. */
export async function act(page, scope, link, fields = {}) {
  await scope.getByRole("link", { name: link, exact: true }).click();
  const dialog = page.getByRole("dialog");
  await expect(dialog).toBeVisible();
  await fill(dialog, fields);
  await dialog.locator("button.primary").click();
  await expect(dialog).toBeHidden();
}

export async function seriousFaults(page) {
  const { violations } = await new AxeBuilder({ page }).analyze();
  return violations.filter(({ impact }) => ["serious", "critical"].includes(impact)).map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
}

/** The next such request reaches the server, and its answer never comes back. */
export const loseNextAnswer = (page, url) => page.route(url, async (route) => {
  await route.fetch({ headers: { ...route.request().headers(), origin: new URL(page.url()).origin } });
  await route.abort();
}, { times: 1 });
