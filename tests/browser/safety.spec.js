import { readFileSync } from "node:fs";
import { createServer } from "node:http";

import { expect } from "@playwright/test";

import { fill, freePort, loseNextAnswer, menu, test } from "./table.js";

const HARBOUR = "harbour-lights";

test("a link signs in once, with a cookie that no script reads, and leaves no secret in a URL or the log", async ({ server, signIn, page }) => {
  await server.start("--demo");
  const gm = await signIn(server.link);
  const cookie = (await gm.context().cookies()).find(({ name }) => name.includes("session"));
  expect([cookie.httpOnly, cookie.sameSite, await gm.evaluate(() => document.cookie), gm.url()]).toEqual([true, "Lax", "", `${server.url}/`]);
  await page.goto(server.link);
  await expect(page.getByText("has been used")).toBeVisible();
  for (const secret of [cookie.value, server.token, server.link.split("#")[1]]) expect(server.log).not.toContain(secret);

  await gm.getByRole("button", { name: "Sign out" }).click();
  await gm.waitForURL("**/sign-in");
  const stale = await fetch(`${server.url}/c/${HARBOUR}`, { headers: { cookie: `${cookie.name}=${cookie.value}` }, redirect: "manual" });
  expect(stale.headers.get("location")).toBe("/sign-in");
});

test("a page on another port can't send a command in the GM's name", async ({ server, signIn }) => {
  await server.start("--demo");
  const [gm, port] = [await signIn(server.link), await freePort()];
  const form = `<form method=post action="${server.url}/c/${HARBOUR}/do"><input name=command value=endSession><input name=request value=x><button>Win</button></form>`;
  const other = createServer((_, response) => response.setHeader("content-type", "text/html").end(form)).listen(port, "127.0.0.1");
  const page = await gm.context().newPage();
  await page.goto(`http://127.0.0.1:${port}`);
  await page.getByRole("button").click();
  await expect(page.getByText("came from another site")).toBeVisible();
  other.close();
  expect((await server.call("LedgerService/GetState", { campaign: HARBOUR })).sessionOpen).toBe(true);
});

test("a double click, a reload and a lost answer each roll once, and a refusal keeps what was typed", async ({ server, signIn }) => {
  await server.start("--demo");
  const gm = await signIn(server.link);
  await gm.goto(`${server.url}/c/${HARBOUR}/ask`);
  const [rolled, ask] = [(await server.rolls(HARBOUR)).length, gm.getByRole("button", { name: "Ask", exact: true })];
  await fill(gm, { Description: "price a ring", Skill: "Apraise" });
  await ask.click();
  await expect(gm.locator(".outcome")).toContainText('Did you mean "Appraise"?');
  await expect(gm.getByLabel("Description")).toHaveValue("price a ring");

  await fill(gm, { Skill: "Appraise" });
  await ask.dblclick();
  await expect(gm.locator("#toast")).toContainText("Ama asks Mira Voss to price a ring");
  await gm.reload();
  expect((await server.rolls(HARBOUR)).length).toBe(rolled + 2);

  await loseNextAnswer(gm, "**/ask");
  await fill(gm, { Description: "price a cup", Skill: "Appraise" });
  await ask.click();
  await expect(gm.locator(".outcome")).toContainText("did not answer");
  expect((await server.rolls(HARBOUR)).length).toBe(rolled + 4);
  await ask.click();
  await expect(gm.locator("#toast")).toContainText("gone through already");
  expect((await server.rolls(HARBOUR)).length).toBe(rolled + 4);
});

test("names stay text, and a page follows the campaign across a restart", async ({ server, signIn }) => {
  await server.start("--demo");
  const [gm, name] = [await signIn(server.link), '<img src=x onerror="alert(1)"><b>Eve'];
  await gm.goto(`${server.url}/c/${HARBOUR}`);
  await server.kill();
  await expect(gm.getByText("The server can't be reached")).toBeVisible();
  await server.start();
  await server.do(HARBOUR, { updateNpc: { npc: "pike", name } });
  await expect(gm.locator("#trouble")).toContainText(name);
  for (const section of ["Contacts", "Audit", "Tonight"]) {
    await menu(gm, section);
    await expect(gm.locator("main")).toContainText(name);
    await expect(gm.locator("main img")).toHaveCount(0);
  }
});

test("files go out and come back in through the console", async ({ server, signIn }) => {
  await server.start("--demo");
  const gm = await signIn(server.link);
  await gm.goto(`${server.url}/c/${HARBOUR}/settings`);
  const save = async (control) => (await Promise.all([gm.waitForEvent("download"), control.click()]))[0].path();
  expect(readFileSync(await save(gm.getByRole("button", { name: "Save as Markdown" })), "utf8")).toContain("# Harbour Lights: session 4");
  expect(readFileSync(await save(gm.getByRole("link", { name: "Rolls" })), "utf8")).toContain("task/warehouse");

  const roster = gm.locator("form", { hasText: "Roster (CSV" });
  await roster.locator("input[type=file]").setInputFiles({ name: "r.csv", mimeType: "text/csv", buffer: Buffer.from("Character;NPC;Trust\nAma;王五;Reliable\n") });
  await roster.getByRole("button", { name: "Dry run" }).click();
  await expect(roster).toContainText("A dry run");
  await roster.getByRole("button", { name: "Import" }).click();
  await expect(roster).toContainText("Imported.");

  await fill(gm.locator("#calendar"), { Gregorian: true, "The date of day 1": "1 March 1925" });
  await gm.getByRole("button", { name: "Set the calendar" }).click();
  await expect(gm.locator("#clock")).toContainText("8 April 1925");
  await fill(gm.locator("#house-rules"), { "Ties go to the character": true });
  await gm.locator("#house-rules").getByRole("button").click();
  await expect(gm.locator("#toast")).toHaveText("The house rules change (ties go to the character: on).");

  const archive = await save(gm.getByRole("link", { name: "Archive", exact: true }));
  await gm.goto(server.url);
  await gm.getByRole("button", { name: "Back up and check now" }).click();
  await expect(gm.locator("#toast")).toContainText("2 campaigns");
  await gm.getByLabel("Archive").setInputFiles(archive);
  await gm.getByLabel("Id").fill("copy");
  await gm.getByRole("button", { name: "Import" }).click();
  await gm.waitForURL("**/c/copy");
  await menu(gm, "Contacts");
  await expect(gm.locator("#grid")).toContainText("王五");
});

test("a command is sent by keyboard alone", async ({ server, signIn }) => {
  await server.start("--demo");
  const gm = await signIn(server.link);
  await gm.goto(`${server.url}/c/${HARBOUR}/contacts`);
  for (const key of ["Tab", "Enter", "Tab", "Tab", "Enter"]) await gm.keyboard.press(key);
  await expect(gm.getByRole("dialog").getByLabel("Name")).toBeFocused();
  await gm.keyboard.type("Dee\n");
  await expect(gm.locator("#characters")).toContainText("Dee");
  await expect(gm.getByRole("link", { name: "Add a character" })).toBeFocused();
});
