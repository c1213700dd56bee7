// The console does what it shows, and shows what a button will take.

import { expect } from "@playwright/test";

import { act, fill, loseNextAnswer, menu, PHONE, test } from "./table.js";

/** Ama knows Mira at Trust 3 and Hale at Trust 4. */
async function trustTable(server, signIn, more = {}) {
  await server.start();
  await server.call("LedgerService/CreateCampaign", { campaign: "c", name: "Quay", ruleSet: "RULE_SET_TRUST", ...more });
  await server.do("c", { addCharacter: { name: "Ama", level: 3, trustSheet: { diplomacy: 5 } } });
  for (const [name, trust] of [["Mira", 3], ["Hale", 4]]) {
    await server.do("c", { addNpc: { name, trustSheet: { gearValue: 1000, skills: { Forgery: 3 } } } });
    await server.do("c", { grantContact: { character: "ama", npc: name.toLowerCase(), trust } });
  }
  const gm = await signIn(server.link, PHONE);
  await gm.goto(`${server.url}/c/c`);
  return gm;
}

const state = (server, campaign = "c") => server.call("LedgerService/GetState", { campaign });
const propose = (server, terms) => server.do("c", { proposeTask: { task: "t", character: "ama", npc: "mira", description: "forge a writ", risk: 3, skill: "Forgery", ...terms } });
const withDice = (server, command, dice) => server.call("LedgerService/Execute", { campaign: "c", command, tableDice: Object.entries(dice).map(([roll, face]) => ({ roll, faces: [face] })) });
const button = (scope, name) => scope.getByRole("button", { name, exact: true });

test("a quick advance takes the dice and the options of its card, and names a die that it left", async ({ server, signIn }) => {
  const gm = await trustTable(server, signIn);
  await fill(gm, { "Skip decay on these days": true });
  await button(gm, "30 days").click();
  await expect(gm.locator("#toast")).toContainText("with no decay");
  await fill(gm, { "Decay d20: Ama and Mira": 20, "Decay d20: Ama and Hale": 1 });
  await button(gm, "30 days").click();
  await expect(gm.locator("#clock")).toContainText("day 61");
  expect((await server.rolls("c")).map(({ name, face }) => [name, face])).toEqual([["decay/ama/hale", 1], ["decay/ama/mira", 20]]);
  expect((await gm.locator("#toast").boundingBox()).height).toBeLessThan(PHONE.viewport.height / 3);
  await fill(gm, { "Decay d20: Ama and Mira": 7 });
  await button(gm, "1 day").click();
  await expect(gm.locator("#toast")).toContainText("The 7 that you entered as the decay die for Ama and Mira was not used");
});

test("after a lost answer and a live refresh, Advance and Undo still run once", async ({ server, signIn }) => {
  const gm = await trustTable(server, signIn);
  for (const [name, day] of [["1 week", 8], ["Undo", 1]]) {
    await loseNextAnswer(gm, "**/do");
    await button(gm, name).click();
    await expect(gm.getByText("it will not be done twice")).toBeVisible();
    await expect(gm.locator("#clock")).toContainText(`day ${day} `);
    const { sequence } = await state(server);
    await button(gm, name).click();
    await expect(gm.locator("#toast")).toContainText("was not done again");
    expect((await state(server)).sequence).toBe(sequence);
  }
  await button(gm, "1 week").click();
  await expect(gm.locator("#clock")).toContainText("day 8 ");
});

test("asking again waits its day, keeps its pair, and offers nobody who can't act", async ({ server, signIn }) => {
  const gm = await trustTable(server, signIn);
  await menu(gm, "Ask");
  const terms = { Description: "forge a writ", Skill: "Forgery" };
  await fill(gm, { "Who asks whom": "Ama asks Mira (Trust 3)", ...terms, "Character's d20": 1, "Contact's d20": 20 });
  await button(gm, "Ask").click();
  await expect(gm.locator("#toast")).toContainText("loses to Mira");
  await expect(gm.getByLabel("Who asks whom")).toHaveValue("ama/mira");
  await fill(gm, terms);
  await button(gm, "Ask").click();
  await expect(gm.locator(".outcome")).toHaveText("Mira can't take on “forge a writ” again until day 2 (today is day 1).");
  expect([(await state(server)).tasks.length, (await server.rolls("c")).length]).toEqual([1, 2]);

  await server.do("c", { setNpcAvailability: { npc: "mira", available: false } });
  await expect(gm.getByLabel("Who asks whom").locator("option")).toHaveText(["Choose…", "Ama asks Hale (Trust 4)"]);
  await expect(gm.getByLabel("Who asks whom")).toHaveValue("");
  await expect(gm.getByLabel("Description")).toHaveValue("forge a writ");
});

test("an emptied skill bonus is cleared, and house rules log only what was changed", async ({ server, signIn }) => {
  const gm = await trustTable(server, signIn);
  await propose(server, { skillBonus: 9 });
  await act(gm, gm.locator("#open"), "Revise", { "Skill bonus": "" });
  expect((await state(server)).tasks[0].skillBonus).toBe(3);

  await server.call("LedgerService/CreateCampaign", { campaign: "p", name: "Orbit", ruleSet: "RULE_SET_CONTACT_POINTS" });
  await server.do("p", { addCharacter: { name: "Ines", level: 3 } });
  await server.do("p", { adjustCharacter: { character: "ines", contactPoints: 4, reason: "to start" } });
  await gm.goto(`${server.url}/c/p/settings`);
  await expect(gm.getByLabel("Players enter their own dice")).toHaveCount(0);
  await button(gm.locator("#house-rules"), "Save").click();
  await expect(gm.locator("#toast")).toHaveText("Nothing was changed.");
  await fill(gm, { "Level 1 earns contact points": true });
  await button(gm.locator("#house-rules"), "Save").click();
  await expect(gm.locator("#toast")).toHaveText("The house rules change (level 1 earns contact points: on).");
  await menu(gm, "Contacts");
  await gm.getByRole("link", { name: "Adjust" }).click();
  await fill(gm.getByRole("dialog"), { "Contact points": "", Reason: "why not" });
  await gm.getByRole("dialog").locator("button.primary").click();
  await expect(gm.getByRole("dialog")).toContainText("Contact points is empty");
});

test("typed text and a chosen file stay while their cards follow the campaign, with no storage", async ({ server, signIn }) => {
  const gm = await trustTable(server, signIn, { sessionsPlayed: 3 });
  await gm.addInitScript(() => {
    for (const name of ["localStorage", "sessionStorage"]) Object.defineProperty(window, name, { get: () => { throw new Error("denied"); } });
  });
  await menu(gm, "Settings");
  await button(gm, "Light / dark").click();
  await expect(gm.locator("#files")).toContainText("Once a session has been started");
  await expect(gm.getByLabel("Plain day numbers")).toBeChecked();
  const file = gm.getByLabel("Roster (CSV");
  await file.setInputFiles({ name: "r.csv", mimeType: "text/csv", buffer: Buffer.from("Character,NPC\n") });
  await gm.locator("#invite").getByLabel("Name").fill("Sa");
  await server.do("c", { startSession: {} });
  await server.do("c", { addCharacter: { name: "Bo" } });
  await server.do("c", { setCalendar: { calendar: { start: { year: 1925, month: 4, day: 1 } } } });
  await expect(gm.getByLabel("The date of day 1", { exact: true })).toHaveValue("1 April 1925");
  await expect(gm.getByLabel("Gregorian")).toBeChecked();
  await expect(gm.getByLabel("Chronicle of session")).toHaveValue("4");
  await expect(gm.locator("#invite").getByLabel("Bo", { exact: true })).toBeVisible();
  await gm.keyboard.type("m");
  await expect(gm.locator("#invite").getByLabel("Name")).toHaveValue("Sam");
  expect(await file.evaluate((input) => input.files[0].name)).toBe("r.csv");
});

test("the stakes of Trust and Risk stand before the button, and the grid promises no skipped decay", async ({ server, signIn }) => {
  const gm = await trustTable(server, signIn);
  const player = await signIn((await server.invite("c", "ama")).link, PHONE);
  const stakes = async (page, scope, link, words) => {
    await page.locator(scope).getByRole("link", { name: link, exact: true }).last().click();
    await expect(page.getByRole("dialog").locator(".stakes")).toContainText(words);
    await expect(page.getByRole("dialog")).not.toContainText(/\b0%/);
    await button(page, "Close").click();
  };
  await propose(server, { cr: 10, price: 80, favor: "a night's watch" });
  await stakes(player, "#open", "Negotiate", "If Mira agrees, Ama pays 80 gp, and owes a favor: “a night's watch”.");
  await withDice(server, { negotiate: { task: "t" } }, { character: 20, contact: 1 });
  await menu(gm, "Contacts");
  await expect(gm.locator("#grid tr", { hasText: "Mira" })).toContainText("on a task");
  await expect(gm.locator("#grid tr", { hasText: "Hale" })).toContainText("decay in 30 days");
  await stakes(gm, "#npcs", "Mark unavailable", "It cancels 1 task under way, with no refund: “forge a writ”.");

  await withDice(server, { resolveTask: { task: "t" } }, { "task/t": 1 });
  await menu(gm, "Tonight");
  await stakes(gm, "#trouble", "Get them out", "Ama pays 500 gp.");
  await stakes(gm, "#trouble", "Abandon", "Trust falls with Ama's other contacts: Hale from 4 to 2.");

  await withDice(server, { recordInteraction: { character: "ama", npc: "hale" } }, { character: 1 });
  await server.do("c", { addNpc: { name: "Hale" } });
  for (let times = 0; times < 3; times++) await server.do("c", { recordInteraction: { character: "ama", npc: "hale-2" } });
  for (const [npc, words] of [["hale", "check for this level is spent"], ["hale-2", "4 of 5"]]) {
    await gm.goto(`${server.url}/c/c/contacts/ama/${npc}`);
    await expect(gm.getByRole("heading", { level: 1 })).toHaveText(`Ama and Hale (${npc})`);
    await stakes(gm, "#standing", "Record an interaction", words);
  }
});

test("Buy shows the cost and the balance, and only the levels that may be bought", async ({ server, signIn }) => {
  await server.start();
  await server.call("LedgerService/CreateCampaign", { campaign: "p", name: "Orbit", ruleSet: "RULE_SET_CONTACT_POINTS" });
  for (const command of [
    { addCharacter: { name: "Ines", level: 3 } },
    { adjustCharacter: { character: "ines", contactPoints: 4, reason: "to start" } },
    { addNpc: { name: "Doc", pointsSheet: { types: ["Medical"] } } },
    { recordEncounter: { character: "ines", npc: "doc", disposition: "DISPOSITION_HELPFUL", contributed: true, offerNow: true } },
  ]) await server.do("p", command);
  const player = await signIn((await server.invite("p", "ines")).link, PHONE);
  await player.getByRole("link", { name: "Buy" }).click();
  const dialog = player.getByRole("dialog");
  await expect(dialog.getByLabel("Level").locator("option")).toHaveText(["1 information: 1 point", "2 favors: 2 points"]);
  await expect(dialog.getByLabel("Types")).toHaveCount(0);
  await dialog.getByLabel("Level").selectOption("2");
  await dialog.getByLabel("Influence").selectOption("1");
  await expect(dialog).toContainText("It costs 3 contact points. Ines has 4, and will have 1.");
  await dialog.locator("button.primary").click();
  await expect(player.locator("#heading")).toContainText("1 contact point");
});

test("a long menu is searched, and a long list is paged", async ({ server, signIn }) => {
  const gm = await trustTable(server, signIn);
  const steps = Array.from({ length: 130 }, (_, n) => ({ command: { addNpc: { name: `Sailor ${n}` } } }));
  await server.call("LedgerService/Execute", { campaign: "c", steps });
  await menu(gm, "Contacts");
  await gm.locator("#npcs").getByRole("link", { name: "Next" }).click();
  await expect(gm.locator("#npcs")).toContainText("61 to 120 of 132");
  await gm.getByRole("link", { name: "Record an interaction" }).click();
  await gm.getByRole("dialog").getByLabel("Search for NPC").fill("sailor 99");
  await expect(gm.getByRole("dialog").getByLabel("NPC", { exact: true })).toHaveValue("sailor-99");
  await gm.getByRole("dialog").locator("button.primary").click();
  await expect(gm.locator("#toast")).toContainText("Ama spends time with Sailor 99");
});
