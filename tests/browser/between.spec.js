// What a GM and a player do between evenings.

import { expect } from "@playwright/test";

import { act, fill, menu, PHONE, test } from "./table.js";

const HARBOUR = "/c/harbour-lights";

async function search(page, words) {
  await page.getByRole("searchbox", { name: "Search the campaign" }).fill(words);
  await page.keyboard.press("Enter");
  await expect(page.locator("#found h2")).toContainText(words);
}

test("a player asks from a phone, and the GM answers from the queue", async ({ server, signIn }) => {
  await server.start("--demo");
  const gm = await signIn(server.link);
  await gm.goto(server.url + HARBOUR);
  const ama = await signIn((await server.invite("harbour-lights", "ama")).link, PHONE);

  await act(ama, ama.locator("#mine"), "Ask the GM", { Kind: "Task", Text: "price the <b>bell</b>" });
  await act(ama, ama, "Change my sheet", { Diplomacy: 8 });
  const queued = (text) => gm.locator("#requests li", { hasText: text });
  await queued("price the <b>bell</b>").getByRole("link", { name: "Approve" }).click();
  await gm.getByRole("radio", { name: /^2 / }).check();
  await fill(gm.getByRole("dialog"), { Skill: "Appraise", CR: 3 });
  await gm.getByRole("dialog").getByRole("button", { name: "Approve" }).click();
  await expect(ama.locator("#open")).toContainText("price the <b>bell</b>");
  await act(gm, queued("diplomacy 8"), "Decline", { Reason: "not yet" });
  await expect(ama.locator("#answers")).toContainText("It was declined: “not yet”");

  await act(gm, gm.locator("#finished li").first(), "Write the result", { Text: "ring 555 0100", "For your eyes only": "a trap" });
  await act(gm, gm.locator("#debts"), "Repay", { Amount: 25 });
  await expect(ama.locator("#debts")).toContainText("Ama owes Mira Voss 50 gp");
  await expect(ama.locator("#feed")).toContainText("ring 555 0100");
  await expect(ama.locator("body")).not.toContainText("a trap");
  await gm.locator("#feed li", { hasText: "555 0100" }).locator("a.sequence").first().click();
  await gm.getByRole("link", { name: "Redact its words" }).click();
  await expect(gm.locator("dialog .preview")).toContainText(/Words that would be hidden.*555 0100/);
  await gm.keyboard.press("Escape");
  await act(gm, gm, "Redact its words", { Reason: "private" });
  await expect(ama.locator("#feed")).toContainText("[redacted]");
  await expect(ama.locator("body")).not.toContainText("555");

  await search(ama, "wreckers");
  await expect(ama.locator("#found")).not.toContainText("Old Pike");
  await search(gm, "forgery");
  await expect(gm.locator("#found")).toContainText("up to Risk");
  await gm.locator("#found").getByRole("link", { name: "Mira Voss" }).click();
  await act(gm, gm, "Link to another NPC", { Relation: "aunt of", "The other NPC": "Wren" });
  await act(gm, gm, "Edit", { Tags: "docks, guild" });
  await gm.locator("#links li", { hasText: "aunt of" }).getByRole("button", { name: "Make it public" }).click();
  await ama.goto(`${server.url}${HARBOUR}/web`);
  await expect(ama.locator("#links")).toContainText("Mira Voss (aunt of Wren)");
  await expect(ama.locator("svg.web")).toBeHidden();

  await gm.getByRole("link", { name: "guild" }).click();
  await expect(gm.locator("#grid tbody tr")).toHaveCount(1);
  await gm.getByRole("button", { name: "Never decay" }).click();
  await expect(gm.locator("#toast")).toContainText("Mira Voss's Trust in Bo");
  await gm.goto(`${server.url}${HARBOUR}/forecast`);
  await expect(gm.locator("#fading")).toContainText("Odile Marsh");
  await expect(gm.locator("#fading")).not.toContainText("Mira");

  await menu(gm, "Settings");
  await gm.getByText("Copy it, to rehearse on").click();
  await gm.getByRole("button", { name: "Copy the campaign" }).click();
  await gm.waitForURL(/harbour-lights-copy/);
  await menu(gm, "Settings");
  await gm.getByLabel("On the shelf").check();
  await gm.locator("#campaign").getByRole("button", { name: "Save" }).click();
  await expect(gm.locator("#shelved")).toBeVisible();
  await fill(gm, { "Type its id, harbour-lights-copy": "harbour-lights-copy" });
  await gm.getByRole("button", { name: "Delete the campaign" }).click();
  await expect(gm.locator("#campaigns li")).toHaveCount(2);
});

test("in a web of 40 NPCs no name overlaps another, and it can be seen as of a past day", async ({ server, signIn }) => {
  await server.start();
  await server.call("LedgerService/CreateCampaign", { name: "City", ruleSet: "RULE_SET_TRUST" });
  const party = ["Ama", "Bo", "Cy", "Dagny", "Eshe"];
  const rows = Array.from({ length: 70 }, (_, n) => `${party[(n * n + Math.floor(n / 40)) % 5]},Warden of the ${n % 40}th Ward,${1 + ((n * 7) % 5)}`);
  await server.call("ExchangeService/ImportRoster", { campaign: "city", data: btoa(`Character,NPC,Trust\n${rows.join("\n")}`) });
  await server.do("city", { advanceTime: { days: 1 } });
  for (let n = 0; n < 12; n++) {
    const [npc, other] = [n * 3, (n * 7 + 1) % 40].map((ward) => `warden-of-the-${ward}th-ward`);
    await server.do("city", { linkNpcs: { npc, other, relation: "cousin of", public: n % 3 > 0 } });
  }
  const gm = await signIn(server.link, { viewport: { width: 1280, height: 860 } });
  await gm.goto(`${server.url}/c/city/web`);
  if (process.env.SCREENSHOTS) await gm.screenshot({ path: `${process.env.SCREENSHOTS}/web-of-40.png`, fullPage: true });
  const boxes = await gm.locator(".web > a text").evaluateAll((names) => names.map((name) => name.getBoundingClientRect().toJSON()));
  expect(boxes).toHaveLength(40);
  expect(boxes.filter((box, place) => box.height < 14 || box.top < boxes[place - 1]?.bottom)).toEqual([]);
  await expect(gm.locator(".arc")).toHaveCount(12);
  await fill(gm, { "As of": "day 1" });
  await gm.getByRole("button", { name: "Show" }).click();
  await expect(gm.locator("h1")).toHaveText("The web, day 1");
  await expect(gm.locator(".arc")).toHaveCount(0);
});
