// Every screen, wide and narrow, light and dark. With SCREENSHOTS=FOLDER it also keeps a picture of each.

import { expect } from "@playwright/test";

import { seriousFaults, test } from "./table.js";

for (const [width, colorScheme] of [[1280, "light"], [390, "dark"]]) {
  test(`every screen is accessible and fits at ${width} pixels, ${colorScheme}`, async ({ server, signIn }) => {
    await server.start("--demo");
    const options = { viewport: { width, height: 860 }, colorScheme };
    const gm = await signIn(server.link, options);
    const player = await signIn((await server.invite("harbour-lights", "cy")).link, options);
    const buyer = await signIn((await server.invite("ring-station", "ines")).link, options);
    const [harbour, ring] = ["/c/harbour-lights", "/c/ring-station"];
    const roll = (await server.rolls("harbour-lights")).findLast(({ name }) => name === "contact").sequence;
    const decay = (await server.call("LedgerService/GetState", { campaign: "harbour-lights" })).disputes[1].sequence;
    const screens = [
      ["campaigns", gm, "/"],
      ["tonight", gm, harbour],
      ["contacts", gm, `${harbour}/contacts`],
      ["npc-form", gm, `${harbour}/contacts`, () => gm.locator("#npcs").getByRole("link", { name: "Edit" }).first().click()],
      ["relationship", gm, `${harbour}/contacts/ama/mira`],
      ["npc", gm, `${harbour}/npcs/pike`],
      ["web", gm, `${harbour}/web`],
      ["find", gm, `${harbour}/find?q=docks`],
      ["forecast", gm, `${harbour}/forecast`],
      ["approve-form", gm, harbour, () => gm.getByRole("link", { name: "Approve" }).click()],
      ["request-form", player, harbour, () => player.getByRole("link", { name: "Ask the GM" }).first().click()],
      ["ask", gm, `${harbour}/ask`, async () => {
        await gm.getByLabel("Description").fill("forge a harbour pass");
        await gm.getByLabel("Skill", { exact: true }).fill("Forgery");
        await gm.getByLabel("CR", { exact: true }).fill("6");
        await expect(gm.locator(".odds")).toContainText("17");
      }],
      ["audit", gm, `${harbour}/audit`, () => expect(gm.locator(".luck")).toBeVisible()],
      ["roll", gm, `${harbour}/audit/${roll}`],
      ["past", gm, `${harbour}?at=49`],
      ["story", gm, `${harbour}/story?session=2`],
      ["disputes", gm, `${harbour}/disputes`],
      ["ruling", gm, `${harbour}/amend/${decay}?dispute=odile-letter`, async () => {
        await gm.getByRole("textbox", { name: "Cy: d20" }).fill("16");
        await expect(gm.locator(".retold")).toBeVisible();
      }],
      ["settings", gm, `${harbour}/settings`],
      ["player", player, harbour],
      ["player-roll", player, `${harbour}/audit/${roll}`],
      ["points-tonight", gm, ring],
      ["points-contacts", gm, `${ring}/contacts`],
      ["points-ask", gm, `${ring}/ask`],
      ["points-player", buyer, ring],
      ["abandon-form", gm, harbour, () => gm.getByRole("link", { name: "Abandon" }).click()],
      ["interaction-form", gm, `${harbour}/contacts`, () => gm.getByRole("link", { name: "Record an interaction" }).click()],
      ["buy-form", buyer, ring, () => buyer.getByRole("link", { name: "Buy" }).first().click()],
      ["revoke-form", gm, `${harbour}/settings`, () => gm.getByRole("link", { name: "Revoke" }).first().click()],
      ["device-form", player, harbour, () => player.getByRole("button", { name: "Add a device" }).click()],
      ["sign-in", buyer, "/sign-in"],
      ["refused", player, `${harbour}/settings`],
    ];
    for (const [name, page, path, prepare] of screens) {
      await page.goto(server.url + path);
      await prepare?.();
      if (name.endsWith("form")) await expect(page.getByRole("dialog")).toBeVisible();
      if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}-${width}.png`, fullPage: !name.endsWith("form") });
      expect.soft(await seriousFaults(page), name).toEqual([]);
      expect.soft(await page.evaluate(() => document.documentElement.scrollWidth), name).toBeLessThanOrEqual(width);
    }
  });
}
