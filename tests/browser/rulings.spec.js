import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { expect } from "@playwright/test";

import { binary, fill, menu, PHONE, root, test } from "./table.js";

/** Runs a line of the command line against the test's server, and gives what it printed. */
function type(server, line) {
  const words = line.match(/"[^"]*"|\S+/g).map((word) => word.replaceAll('"', ""));
  const env = { HOME: server.home, CAMPAIGN_LEDGER_URL: server.url, CAMPAIGN_LEDGER_TOKEN: server.token };
  return new Promise((resolve) => execFile(binary, words, { env }, (_refusal, printed) => resolve(printed)));
}

async function party(server, signIn, lines, options) {
  await server.start();
  const opening = ["new Docks --rules trust", "add-character Ama --level 3 --diplomacy 5", "add-character Bo --level 3", "add-npc Mira --diplomacy 20 --skill Forgery=9", "grant all mira --trust 3"];
  for (const line of [...opening, ...lines]) expect(await type(server, line), line).not.toBe("");
  const gm = await signIn(server.link, options);
  await gm.goto(`${server.url}/c/docks`);
  return gm;
}

const faces = async (server) => (await server.rolls("docks")).filter((roll) => !roll.superseded).map((roll) => roll.face);

test("a ruling on Bo's roll reaches Bo's die, though Ama rolled first in an advance that was since amended", async ({ server, signIn }) => {
  const gm = await party(server, signIn, ["advance 30 --die decay/ama/mira=20 --die decay/bo/mira=2", 'dispute 9 "It was a 12"', "advance 5", "amend 8 --roll 1 --why misread"]);
  await gm.goto(`${server.url}/c/docks/audit/9`);
  await gm.locator("#why .warning a").click();
  await expect(gm.locator("#why")).toContainText("Bo has been out of touch");
  await expect(gm.locator("#disputed")).toContainText("It was a 12");
  const [, amended] = gm.url().split("/audit/");
  await gm.getByRole("link", { name: "See the campaign as it was then" }).click();
  await expect(gm.locator(".banner").first()).toContainText("day 31");

  await gm.goto(`${server.url}/c/docks/audit/${amended}`);
  await gm.getByRole("link", { name: "Rule on it" }).click();
  await expect(gm.getByLabel("Ruling")).toHaveAccessibleDescription(/The table sees it/);
  await gm.getByLabel("Ruling").fill("So it was");
  await gm.getByRole("row", { name: /Diplomacy/ }).getByRole("link").click();
  await expect(gm.getByText("Bo joins at level 3").first()).toBeVisible();
  await expect(gm.getByLabel("Ruling")).toHaveValue("So it was");
  await gm.goBack();

  await gm.getByLabel("Roll a die again").check();
  await expect(gm.locator(".preview")).toContainText("55% that the check passes");
  await gm.getByLabel("Only the numbers above").check();
  await gm.getByLabel("Bo: d20").fill("12");
  await expect(gm.getByText("After: It passes, with a margin of +2.").first()).toBeVisible();
  await gm.getByRole("button", { name: "Give the ruling" }).click();
  await expect(gm.locator("#undo")).toContainText("So it was");
  expect(await faces(server)).toEqual([1, 12]);
});

test("a changed term holds the task that it frees, or rolls it with the GM's die, and the amendment is reverted", async ({ server, signIn }) => {
  const gm = await party(server, signIn, ['ask ama mira "forge a writ" --risk 1 --skill forgery --roll 14 --contact-roll 9', "advance 3"]);
  await gm.goto(`${server.url}/c/docks/amend/10`);
  await gm.getByLabel("Reason", { exact: true }).fill("A typo");
  await gm.getByRole("button", { name: "Amend", exact: true }).click();
  await expect(gm.getByRole("alert")).toContainText("That would change nothing");

  await gm.getByLabel("Mira: Diplomacy").fill("2");
  await expect(gm.locator(".preview")).toContainText("“forge a writ”: Mira for Ama, due day 2");
  await gm.getByLabel("Hold any task").uncheck();
  const ownDie = gm.getByLabel(/Mira's d20 \(task, with Ama\)/);
  await ownDie.pressSequentially("17", { delay: 400 });
  await expect(gm.locator(".retold")).toContainText("17 + 9 = 26");
  await ownDie.fill("");
  await gm.getByLabel("Hold any task").check();
  await expect(gm.locator(".preview")).toContainText("Overdue: these were never rolled");
  await gm.getByRole("button", { name: "Amend", exact: true }).click();
  await expect(gm.locator("#overdue")).toContainText("overdue since day 2");

  await gm.getByRole("button", { name: "Start session" }).click();
  await gm.locator("#feed li", { hasText: "The GM replaces #4" }).getByRole("link").click();
  await gm.getByRole("link", { name: "Revert" }).click();
  await expect(gm.locator(".preview")).toContainText("status under way → proposed");
  await gm.getByLabel("Reason", { exact: true }).fill("It was no typo");
  await gm.getByRole("button", { name: "Revert", exact: true }).click();
  await expect(gm.locator("#open")).toContainText("forge a writ");
  await expect(gm.locator("#clock")).toContainText("session 1");
});

test("a ruling commits only the preview that is on the screen", async ({ server, signIn }) => {
  const gm = await party(server, signIn, ['ask ama mira "forge a writ" --risk 1 --skill forgery --roll 14 --contact-roll 9', "advance 3"]);
  const head = async () => (await server.call("LedgerService/GetState", { campaign: "docks" })).sequence;
  const before = await head();
  const amend = gm.getByRole("button", { name: "Amend", exact: true });
  const diplomacy = gm.getByLabel("Mira: Diplomacy");
  const ownDie = gm.getByLabel(/Mira's d20 \(task, with Ama\)/);
  await gm.goto(`${server.url}/c/docks/amend/10`);
  await gm.getByLabel("Reason", { exact: true }).fill("A typo");
  await gm.getByLabel("Hold any task").uncheck();
  await diplomacy.fill("2");
  await diplomacy.press("Enter");
  await ownDie.fill("27");
  await expect(gm.locator(".preview")).toContainText("has no face 27");
  await amend.click();
  await expect(gm.getByRole("alert")).toContainText("nothing is done");
  await ownDie.fill("17");
  await diplomacy.fill("");
  await expect(gm.locator(".preview")).toContainText("A term is empty");
  await diplomacy.fill("3");
  await expect(gm.locator(".retold")).toContainText("17 + 9 = 26");

  await gm.route("**/preview", (route) => route.abort());
  await diplomacy.fill("4");
  await expect(gm.locator(".preview")).toContainText("There is no preview");
  await Promise.all([gm.waitForResponse("**/amend"), amend.click()]);
  expect(await head()).toBe(before);
  await gm.unroute("**/preview");
  await diplomacy.fill("1");
  await expect(gm.locator(".retold")).toContainText("17 + 9 = 26");
  await amend.click();
  await expect(gm.locator("#undo")).toContainText("A typo");
  expect(await faces(server)).toEqual([14, 9, 17]);
});

test("amending a disputed roll is its ruling, which Disputes can revert, and an old hero point is previewed", async ({ server, signIn }) => {
  const gm = await party(server, signIn, ["advance 30 --die decay/ama/mira=20 --die decay/bo/mira=2", 'dispute 9 "I wrote to her"', "advance 5"]);
  await gm.goto(`${server.url}/c/docks/audit/8`);
  await gm.getByRole("link", { name: /Hero point/ }).click();
  await expect(gm.locator(".preview")).toContainText("that the check passes");
  await gm.getByLabel("Reason", { exact: true }).fill("Never mind");
  await gm.goto(`${server.url}/c/docks/audit/9`);
  await gm.goto(`${server.url}/c/docks/amend/8`);
  await expect(gm.getByLabel("Reason", { exact: true })).toHaveValue("");

  await gm.goto(`${server.url}/c/docks/audit/9`);
  await gm.getByRole("link", { name: "Amend", exact: true }).click();
  await gm.getByLabel("Waive this check").check();
  await expect(gm.locator(".preview")).toContainText("What would change today");
  await gm.getByLabel("Ruling").fill("So you did");
  await gm.getByRole("button", { name: "Give the ruling" }).click();
  await expect(gm.locator("#undo")).toContainText("So you did");
  expect(await faces(server)).toEqual([20]);

  await gm.goto(`${server.url}/c/docks/disputes`);
  await gm.locator("#settled").getByRole("link", { name: "Revert" }).click();
  await expect(gm.locator(".preview")).toContainText("What would change today");
  await gm.getByLabel("Reason", { exact: true }).fill("No letter came");
  await gm.getByRole("button", { name: "Revert", exact: true }).click();
  await expect(gm.locator("#feed")).toContainText("The dispute is open again");
  expect(await faces(server)).toEqual([20, 2]);
});

test("on a phone the party levels up, undo says what it takes on every screen, and a hero point is one tap", async ({ server, signIn }) => {
  const gm = await party(server, signIn, [], PHONE);
  await menu(gm, "Contacts");
  await gm.getByRole("button", { name: "Level up the party" }).click();
  await expect(gm.locator("#characters")).toContainText("level 4");
  for (const screen of ["Tonight", "Ask", "Audit", "Disputes", "Settings", "Contacts"]) {
    await menu(gm, screen);
    await expect(gm.locator("#undo").getByText("Ama reaches level 4. Bo reaches level 4.")).toBeInViewport();
  }
  await gm.getByRole("button", { name: "Undo" }).click();
  await expect(gm.locator("#toast")).toContainText(/Undone.*Bo reaches level 4/);
  await expect(gm.locator("#characters")).not.toContainText("level 4");

  await type(server, "met ama,bo mira --roll 1,2");
  await menu(gm, "Tonight");
  await gm.getByRole("button", { name: "Hero point: Ama rolls again" }).click();
  await expect(gm.locator("#toast")).toContainText("Ama rolls again, and gets");
  const [bos, amas] = await faces(server);
  await expect(gm.locator("#toast")).toContainText(`Ama ${amas + 5} against DC 10`);
  expect(bos).toBe(2);
});

test("a house rule is applied from a past point, and leaves the other rules alone", async ({ server, signIn }) => {
  const gm = await party(server, signIn, ["house-rules --players-enter-dice", "start-session", 'ask ama mira "forge a writ" --risk 1 --skill forgery --roll 17 --contact-roll 1']);
  await menu(gm, "Settings");
  await fill(gm, { "From an event, a day or a session": "session 1" });
  await gm.getByRole("button", { name: "Pick the rule" }).click();
  await gm.getByLabel("Ties go to the character").selectOption("On");
  await expect(gm.locator(".retold")).toContainText("wins the tie");
  await gm.getByLabel("Reason", { exact: true }).fill("As we always played it");
  await gm.getByRole("button", { name: "Amend", exact: true }).click();
  await expect(gm.locator("#due")).toContainText("forge a writ");
  expect(await type(server, "house-rules")).toContain("players enter their own dice: on");
});

test("an untouched form changes nothing, for every game command", async ({ server, signIn }) => {
  test.slow();
  await server.start();
  const read = (path) => readFileSync(join(root, path), "utf8");
  const lines = ["trust", "points"].flatMap((name) => read(`tests/transcripts/${name}.txt`).match(/(?<=^\$ ).*/gm));
  for (const line of lines) await type(server, line);
  const awkward = [
    { addNpc: { npc: "odd", name: " Odd\none ", notes: "\nfirst\r\nsecond ", trustSheet: { types: ["Thief, retired"], skills: { "Craft (ink, quills)": 2 } } } },
    { addCharacter: { character: "al", name: "Al", trustSheet: {} } },
    { recordInteraction: { character: "ama", npc: "odd", aid: ["bo", "al"] } },
    { grantContact: { character: "bo", npc: "odd" } },
    { updateNpc: { npc: "odd", trustSheet: { heroic: false }, clear: ["notes"] } },
  ];
  for (const command of awkward) await server.do("harbour-lights", command);

  const gm = await signIn(server.link);
  const tried = new Set();
  for (const campaign of ["harbour-lights", "city-nights", "far-orbit"]) {
    const { events } = await server.call("LedgerService/ListEvents", { campaign, pageSize: 1000 });
    for (const sequence of new Set(events.map((event) => event.commandSequence))) {
      const { command, amendable, restorable } = await server.call("AuditService/ExplainEvent", { campaign, sequence });
      if (!amendable || restorable || command.setCalendar) continue;
      await gm.goto(`${server.url}/c/${campaign}/amend/${sequence}?change=edit`);
      await expect(gm.getByLabel("Edit the command")).toBeChecked();
      await expect(gm.locator(".preview:has([name=expected])"), JSON.stringify(command)).toContainText("Nothing changes.");
      tried.add(Object.keys(command)[0]);
    }
  }
  // A calendar has no form here, and the commands from 20 to 29 are about the record.
  const fields = [...read("proto/campaignledger/v1/commands.proto").matchAll(/^ {4}(\w)(\w+) \w+ = (?!2\d;)\d+;/gm)];
  const commands = fields.map(([, first, rest]) => first.toLowerCase() + rest).filter((name) => name !== "setCalendar");
  expect([...tried].sort()).toEqual(commands.sort());
});
