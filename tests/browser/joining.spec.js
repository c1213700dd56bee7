// Getting in: links, and a laptop and a phone that are two network namespaces.

import { execFile, execFileSync } from "node:child_process";
import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";

import { chromium, expect } from "@playwright/test";
import jsQR from "jsqr";
import { PNG } from "pngjs";

import config from "./playwright.config.js";
import { binary, menu, PHONE, test } from "./table.js";

const HARBOUR = "harbour-lights";

async function scan(picture) {
  const { data, width, height } = PNG.sync.read(await picture.screenshot());
  return jsQR(new Uint8ClampedArray(data), width, height).data;
}

/** Reads the code that a terminal would show, in which a block is light. */
function scanTerminal(text) {
  const lines = text.split("\n").filter((line) => line.startsWith("█") || line.startsWith("▀"));
  const [width, height] = [lines[0].length * 4, lines.length * 8];
  const isLight = (x, y) => ["█", y % 8 < 4 ? "▀" : "▄"].includes(lines[y >> 3][x >> 2]);
  const pixels = Uint8ClampedArray.from({ length: width * height * 4 }, (_, at) => (at % 4 === 3 || isLight((at >> 2) % width, Math.floor(at / 4 / width)) ? 255 : 0));
  return jsQR(pixels, width, height, { inversionAttempts: "dontInvert" }).data;
}

test("phones join a laptop's home network from QR codes, also at next week's address", async ({ server }) => {
  test.skip(process.getuid() !== 0, "network namespaces need root");
  const [laptop, phone] = ["laptop", "phone"].map((name) => `${name}-${process.pid}`);
  const ip = (line) => execFileSync("ip", line.split(" "));
  const browsers = [];
  const browserIn = async (space) => {
    const executablePath = join(server.home, `${space}.sh`);
    writeFileSync(executablePath, `#!/bin/sh\nexec ip netns exec ${space} ${config.use.launchOptions.executablePath} "$@"\n`);
    chmodSync(executablePath, 0o755);
    browsers.push(await chromium.launch({ executablePath }));
    return browsers.at(-1);
  };
  const run = (space, line, env = {}) => promisify(execFile)("ip", ["netns", "exec", space, ...line], { env: { PATH: process.env.PATH, HOME: server.home, ...env } });
  const cli = (line) => run(laptop, [binary, ...line.split(" ")], { CAMPAIGN_LEDGER_DATA_DIR: server.home });
  const connect = (network) => [laptop, phone].map((space, at) => ip(`-n ${space} addr add ${network}.${at + 1}/24 dev wlan0`));
  try {
    for (const space of [laptop, phone]) ip(`netns add ${space}`);
    ip(`link add wlan0 netns ${laptop} type veth peer name wlan0 netns ${phone}`);
    for (const space of [laptop, phone]) for (const link of ["lo", "wlan0"]) ip(`-n ${space} link set ${link} up`);
    connect("192.168.77");
    connect("198.51.100");
    [server.prefix, server.token] = [["ip", "netns", "exec", laptop], ""];
    await server.start("--demo", "--lan");

    const gm = await (await browserIn(laptop)).newPage({ viewport: { width: 1280, height: 860 } });
    await gm.goto(server.link);
    await gm.getByRole("button", { name: "Sign in as the GM" }).click();
    await gm.getByRole("link", { name: "Harbour Lights" }).click();
    await menu(gm, "Settings");
    await gm.getByRole("button", { name: "Invite the party" }).click();
    await expect(gm.getByRole("dialog")).toContainText("will warn once");
    if (process.env.SCREENSHOTS) await gm.screenshot({ path: `${process.env.SCREENSHOTS}/party-1280.png` });

    const phones = await browserIn(phone);
    const joinAs = async (name, link) => {
      const page = await phones.newPage({ ...PHONE, ignoreHTTPSErrors: true });
      await page.goto(link);
      await page.getByRole("button", { name: `Sign in as ${name}` }).click();
      await expect(page.getByRole("heading", { level: 1 })).toHaveText(name);
      return page;
    };
    const players = [];
    for (const name of ["Ama", "Bo", "Cy"]) {
      const code = gm.getByRole("img", { name: `QR code for ${name}` });
      await expect(code).toBeInViewport({ ratio: 1 });
      const link = await scan(code);
      expect(link).toMatch(/^https:\/\/192\.168\.77\.1:\d+\/sign-in#/);
      await expect((await phones.newPage()).goto(link)).rejects.toThrow("ERR_CERT_AUTHORITY_INVALID");
      players.push(await joinAs(name, link));
    }
    await cli(`end-session --campaign ${HARBOUR}`);
    for (const player of players) await expect(player.locator("#clock")).toContainText("after session");
    expect((await players[0].context().cookies()).every((cookie) => cookie.secure)).toBe(true);

    const certificate = join(server.home, "certificates/192.168.77.1.crt");
    const curl = (...words) => run(phone, ["curl", "--silent", "--fail", "--noproxy", "*", ...words]);
    await curl("--cacert", certificate, `https://192.168.77.1:${server.port}/healthz`);
    expect((await curl("--write-out", "%{redirect_url}", `http://192.168.77.1:${server.port}/c/x`)).stdout).toBe(`https://192.168.77.1:${server.port}/c/x`);
    for (const scheme of ["http", "https"]) await expect(curl("--insecure", `${scheme}://198.51.100.1:${server.port}/healthz`)).rejects.toThrow();

    const kept = readFileSync(certificate, "utf8");
    await server.kill();
    await server.start();
    expect(readFileSync(certificate, "utf8")).toBe(kept);
    for (const space of [laptop, phone]) ip(`-n ${space} addr flush dev wlan0`);
    expect((await cli(`invite ama --campaign ${HARBOUR}`)).stderr).toContain("on no home network");
    connect("10.4.0");
    const link = scanTerminal((await cli(`invite ama --campaign ${HARBOUR}`)).stdout);
    expect(link).toContain("https://10.4.0.1:");
    await joinAs("Ama", link);
  } finally {
    await Promise.all(browsers.map((browser) => browser.close()));
    await server.kill();
    for (const space of [laptop, phone]) ip(`netns delete ${space}`);
  }
});

test("a link survives a look, a GM's check, a lost answer and a second tap, and a player adds a device", async ({ server, signIn, page }) => {
  await server.start("--demo");
  const [gm, { link, tokenId }] = [await signIn(server.link), await server.invite(HARBOUR, "cy")];
  await gm.goto(link);
  await expect(gm.getByText("This link works. It is for Cy")).toBeVisible();
  await gm.getByRole("link", { name: "Stay signed in as the GM" }).click();
  await expect(gm.getByRole("heading", { level: 1 })).toHaveText("Campaigns");

  await page.goto(link);
  await page.route("**/sign-in", async (route) => {
    const request = route.request();
    await fetch(request.url(), { method: "POST", headers: { ...(await request.allHeaders()), origin: server.url }, body: request.postData() });
    await route.abort();
  }, { times: 1 });
  await page.getByRole("button", { name: "Sign in as Cy" }).click();
  await expect(page.getByText("did not answer")).toBeVisible();
  await page.reload();
  await page.getByRole("button", { name: "Sign in as Cy" }).click();
  await page.waitForURL(`**/c/${HARBOUR}`);
  await page.goto(link);
  await page.waitForURL(`**/c/${HARBOUR}`);

  await page.getByRole("button", { name: "Add a device" }).click();
  const tablet = await signIn(await page.getByRole("dialog").getByLabel("Link").inputValue());
  await expect(tablet.getByRole("heading", { level: 1 })).toHaveText("Cy");

  await gm.goto(`${server.url}/c/${HARBOUR}?as=${tokenId}`);
  await expect(gm.getByRole("link", { name: "Back to your own view" })).toBeVisible();
  await expect(gm.getByRole("button", { name: /Sign out|Add a device/ })).toHaveCount(0);
});

test("a page whose stream is held back polls, and one that wakes catches up", async ({ server, signIn }) => {
  await server.start("--demo");
  const player = await signIn((await server.invite(HARBOUR, "cy")).link, PHONE);
  await player.route("**/live?*", () => {});
  await player.reload();
  await server.do(HARBOUR, { endSession: {} });
  await expect(player.locator("#clock")).toContainText("after session 4");

  const setHidden = (value) => player.evaluate((value) => {
    Object.defineProperty(document, "hidden", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  }, value);
  await setHidden(true);
  await server.do(HARBOUR, { startSession: {} });
  await setHidden(false);
  await expect(player.locator("#clock")).toContainText("· session 5");
});
