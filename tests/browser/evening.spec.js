import { expect } from "@playwright/test";

import { act, fill, menu, PHONE, test } from "./table.js";

async function startCampaign(gm, name, rules) {
  await fill(gm.locator("#new"), { Name: name, Rules: rules });
  await gm.getByRole("button", { name: "Start the campaign" }).click();
  await expect(gm.locator("#first-steps")).toBeVisible();
}

async function invite(gm, character) {
  await menu(gm, "Settings");
  await gm.locator("#invite").getByLabel(character, { exact: true }).check();
  await gm.getByRole("button", { name: "Invite", exact: true }).click();
  const link = await gm.getByRole("dialog").getByLabel("Link").inputValue();
  await gm.getByRole("button", { name: "Close" }).click();
  return link;
}

test("an evening of Trust and Risk, with a GM and a player", async ({ server, signIn }) => {
  await server.start();
  const gm = await signIn(server.link);
  await startCampaign(gm, "Salt Road", "Trust and Risk");
  await gm.getByRole("button", { name: "Start session" }).click();
  await expect(gm.locator("#clock")).toContainText("session 1");

  await menu(gm, "Contacts");
  await act(gm, gm, "Add a character", { Name: "Ama", Level: 3, Diplomacy: 5 });
  await act(gm, gm, "Add an NPC", { Name: "Mira", Notes: "a secret sister", Diplomacy: 2, Skills: "Forgery +3", Types: "Fence", "Gear value": 1000 });
  await act(gm, gm.locator("#npcs"), "Edit", { Diplomacy: 1, Types: "" });
  await expect(gm.locator("#npcs")).toContainText("Minimum Risk 0");
  await gm.getByRole("link", { name: "Introduce Ama to Mira" }).click();
  await act(gm, gm, "Grant as a contact");
  await act(gm, gm, "Record an interaction", { Note: "saved her son", "Character's d20": 10 });
  await expect(gm.getByRole("link", { name: "Trust 3 on day 1" })).toBeVisible();

  const player = await signIn(await invite(gm, "Ama"), PHONE);
  await expect(player.locator("#mine")).toContainText("3 Reliable");

  await menu(gm, "Ask");
  await fill(gm, { Description: "forge a writ", Skill: "Forgery", CR: 2 });
  await gm.getByRole("radio", { name: /4 Considerable/ }).check();
  await expect(gm.locator(".preview")).toContainText("It takes an enticement of 500 gp");
  await gm.getByRole("radio", { name: /3 Moderate/ }).check();
  await expect(gm.locator(".chance")).toContainText("52.5%");
  await fill(gm, { "Character's d20": 14, "Contact's d20": 9 });
  await gm.getByRole("button", { name: "Ask", exact: true }).click();
  await expect(gm.locator("#toast")).toContainText("Ama 19 beats Mira 13. (Physical dice.) Mira will forge a writ by day 2.");
  await expect(gm.locator("#toast .roll > div")).toHaveText([/^Ama14 \+5 Diplomacy 19$/, /^Mira9 \+1 Diplomacy \+3 Risk 13$/]);
  await expect(player.locator("#due")).toContainText("forge a writ");

  await menu(gm, "Tonight");
  await fill(gm, { "Days, or a date": "2w", "d20: forge a writ (Mira for Ama)": 1 });
  await gm.getByRole("button", { name: "Advance", exact: true }).click();
  await expect(gm.getByRole("heading", { level: 1 })).toHaveText("Day 2");
  await expect(player.locator("#trouble")).toContainText("500 gp");
  await gm.getByRole("button", { name: "Undo" }).click();
  await expect(player.locator("#trouble")).toBeHidden();
  await gm.getByRole("button", { name: "Redo" }).click();
  await act(gm, gm.locator("#trouble"), "Get them out");
  await expect(player.locator("#feed")).toContainText("Ama gets Mira out of trouble for 500 gp.");

  await gm.getByRole("button", { name: "1 week" }).click();
  await expect(player.locator("#clock")).toContainText("day 9");
  await act(player, player.locator("#open"), "Negotiate");
  await expect(gm.locator("#feed li").first()).toContainText("+4 failed before");
  expect(await player.content()).not.toMatch(/secret sister|Forgery|failed before/);

  await menu(gm, "Settings");
  await gm.getByRole("link", { name: "See it as they do" }).click();
  await expect(gm.getByText("You are seeing this as Ama does.")).toBeVisible();
  expect(await gm.locator("#feed").innerText()).toContain("who rolled 9");
  await gm.getByRole("link", { name: "Back to your own view" }).click();
  await act(gm, gm, "Revoke");
  await player.waitForURL("**/sign-in");
});

test("an evening of Contact Points, with a GM and a player", async ({ server, signIn }) => {
  await server.start();
  const gm = await signIn(server.link);
  await startCampaign(gm, "Far Orbit", "Contact Points");
  await gm.getByRole("button", { name: "Start session" }).click();
  await expect(gm.locator("#clock")).toContainText("session 1");
  await menu(gm, "Contacts");
  await act(gm, gm, "Add a character", { Name: "Ines", Level: 3, "Charisma modifier": 2, Persuasion: 6, Talents: "Presence (Influence)" });
  await act(gm, gm, "Add an NPC", { Name: "Doc", Capability: "Expert", Types: "Medical", Knowledge: "Life Sciences +2", "Challenge level": 4 });
  await act(gm, gm, "Record an encounter", { Disposition: "Ally" });
  await act(gm, gm, "Roll up an NPC", { Name: "Stranger", Year: 2000 });
  await act(gm, gm, "Level up", { Feats: "Famous" });
  await act(gm, gm, "Hero points");
  await expect(gm.locator("#characters")).toContainText("10 contact points, 1 hero point");

  const player = await signIn(await invite(gm, "Ines"), PHONE);
  await expect(player.locator("#offers")).toContainText("2 points at level 1, 3 at level 2, 4 at level 3");
  await act(player, player, "Buy", { Level: "3 field assistance: 4 points" });
  await act(player, player, "Call into the field");
  await menu(gm, "Tonight");
  await act(gm, gm.locator("#calls"), "Resolve", { "Character's d20": 7 });
  await expect(player.locator("#feed")).toContainText("Doc does not come");

  await menu(gm, "Ask");
  const information = gm.locator("form", { hasText: "Request information" });
  await fill(information, { Skill: "Life Sciences", DC: 18, Question: "Who makes it?", "Contact's d20": 10 });
  await expect(information.locator(".chance")).toContainText("55%");
  await information.getByRole("button").click();
  await expect(player.locator("#mine")).toContainText("used this session");
  await menu(gm, "Tonight");
  await act(gm, gm, "Mark delivered", { Answer: "A lab on the rim" });
  await expect(player.locator("#feed")).toContainText("A lab on the rim");
  expect(await player.content()).not.toMatch(/Stranger|Life Sciences/);
  await gm.getByRole("button", { name: "End session" }).click();
  await expect(player.locator("#clock")).toContainText("after session 1");
});

test("a dispute goes from the player's claim to a replay with the same dice", async ({ server, signIn }) => {
  await server.start("--demo");
  const [gm, player] = [await signIn(server.link), await signIn((await server.invite("harbour-lights", "cy")).link, PHONE)];
  await gm.getByRole("link", { name: "Harbour Lights" }).click();
  const before = await server.rolls("harbour-lights");

  const botched = player.locator("#feed li", { hasText: "It is a critical failure" });
  await botched.getByRole("link", { name: "Dispute" }).click();
  await player.getByLabel("What is wrong?").fill("The door was unlocked");
  await player.getByRole("dialog").getByRole("button", { name: "Dispute" }).click();
  await expect(gm.getByRole("navigation")).toContainText("2 open");

  await menu(gm, "Disputes");
  await gm.locator("li", { hasText: "The door was unlocked" }).getByRole("link", { name: "Rule on it" }).click();
  await fill(gm, { "DC: CR": 0, "DC: GM modifier": -3 });
  await expect(gm.locator(".retold td:first-child").nth(1)).toContainText("critical failure");
  await expect(gm.locator(".retold td:last-child").nth(1)).toContainText("Old Pike succeeds");
  await expect(player.locator("#trouble")).toBeVisible();
  await gm.getByLabel("Ruling").fill("So it was");
  await gm.getByRole("button", { name: "Give the ruling" }).click();

  await expect(player.locator("#trouble")).toBeHidden();
  await expect(player.locator("#feed")).toContainText("a roll of 4. (Physical die; the terms changed after it fell.) Old Pike succeeds.");
  const added = (await server.rolls("harbour-lights")).slice(before.length);
  expect(added.map(({ face, carried }) => [face, carried])).toEqual([[4, true]]);

  await menu(gm, "Audit");
  await expect(gm.getByText(/Verified: \d+ events/)).toBeVisible();
  await gm.getByLabel("Or an event, a day or a session").fill("session 1");
  await gm.getByRole("button", { name: "Go there" }).click();
  await expect(gm.getByText("You are looking at the past")).toBeVisible();
  await menu(gm, "Tonight");
  await expect(gm.getByRole("heading", { level: 1 })).toHaveText("Day 4");
  await expect(gm.getByRole("button", { name: "Undo" })).toBeHidden();
});
