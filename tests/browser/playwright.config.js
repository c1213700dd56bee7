import { execSync } from "node:child_process";

const chromium = process.env.CHROMIUM ?? execSync("command -v chromium || command -v chromium-browser").toString().trim();

const firefox = process.env.FIREFOX ?? execSync("command -v firefox-esr || command -v firefox || true").toString().trim();

export default {
  timeout: 120_000,
  expect: { timeout: 10_000 },
  workers: 1,
  reporter: "list",
  projects: [
    { name: "chromium" },
    {
      name: "firefox",
      testMatch: "evening.spec.js",
      // Debian's own Firefox, over WebDriver BiDi. Playwright 1.66 sends it a command that it doesn't know.
      use: {
        browserName: "firefox",
        channel: "moz-firefox",
        launchOptions: { executablePath: firefox },
      },
    },
  ],
  use: {
    actionTimeout: 10_000,
    viewport: { width: 1280, height: 860 },
    launchOptions: { executablePath: chromium, args: ["--disable-background-networking", "--disable-component-update"] },
  },
};
