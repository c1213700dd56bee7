import { execSync } from "node:child_process";

const chromium = process.env.CHROMIUM ?? execSync("command -v chromium || command -v chromium-browser").toString().trim();

export default {
  timeout: 120_000,
  expect: { timeout: 10_000 },
  workers: 1,
  reporter: "list",
  use: {
    actionTimeout: 10_000,
    viewport: { width: 1280, height: 860 },
    launchOptions: { executablePath: chromium, args: ["--disable-background-networking", "--disable-component-update"] },
  },
};
