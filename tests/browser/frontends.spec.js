// The two examples, each started by its one command, against the real server.

import { execFile, spawn } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";

import { expect } from "@playwright/test";

import { freePort, root, test } from "./table.js";

let origin;
let web;

test.beforeAll(async () => {
  const port = await freePort();
  origin = `http://127.0.0.1:${port}`;
  web = spawn("npm", ["start"], { cwd: join(root, "examples/web"), env: { ...process.env, PORT: port }, detached: true });
  await expect.poll(() => fetch(origin).then(({ ok }) => ok, () => false), { timeout: 100_000 }).toBe(true);
});

test.afterAll(() => process.kill(-web.pid));

async function watch(page, server, token, protocol) {
  await page.goto(origin);
  await page.getByLabel("Server").fill(server.url);
  await page.getByLabel("Token").fill(token);
  await page.getByLabel("Protocol").selectOption(protocol);
  await page.getByRole("button").click();
}

for (const protocol of ["Connect", "gRPC-Web"]) {
  test(`the page shows what the Python client does, over ${protocol}, also across a restart`, async ({ server, page }) => {
    await server.start("--demo", "--allow-origin", origin);
    const env = { ...process.env, CAMPAIGN_LEDGER_URL: server.url, CAMPAIGN_LEDGER_TOKEN: server.token };
    const python = (...words) => promisify(execFile)(join(root, "examples/python/run"), ["harbour-lights", "ama", ...words], { env });
    const { token, tokenId } = await server.invite("harbour-lights", "ama");
    await watch(page, server, token, protocol);
    await expect(page.locator("#contacts li")).toHaveText(["Mira Voss: Trust 4"]);

    expect((await python("wren", "found her cat", "--profound")).stdout).toContain("Wren becomes Ama's contact");
    await expect(page.locator("#contacts")).toContainText("Wren: Trust 1");

    await server.kill();
    await expect(page.getByRole("status")).toHaveText("Reconnecting…");
    await server.start();
    await python("wren", "fed her cat", "--roll", "20");
    await expect(page.locator("#contacts")).toContainText("Wren: Trust 2");
    await expect(page.locator("#feed li")).toHaveText([/found her cat.*becomes/, /fed her cat.*passes.*rises/]);

    await expect(python("nobody", "hello")).rejects.toThrow("no NPC matches");
    await expect(python("voss", "x".repeat(10_001))).rejects.toThrow("TOO_LARGE");
    await server.call("AccessService/RevokeToken", { campaign: "harbour-lights", tokenId });
    await expect(page.getByRole("status")).toContainText("unauthenticated");
  });
}

test("no other origin may call by default", async ({ server, page }) => {
  await server.start("--demo");
  await watch(page, server, (await server.invite("harbour-lights", "ama")).token, "Connect");
  await expect(page.getByRole("status")).toContainText("Failed to fetch");
  await expect(page.locator("#contacts li")).toHaveCount(0);
});
