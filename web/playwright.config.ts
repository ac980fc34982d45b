import { execSync } from "node:child_process";
import { defineConfig } from "@playwright/test";

const PORT = 8437;

export default defineConfig({
  testDir: "tests",
  // No test measures time. These only end one that hangs, on however slow a machine.
  timeout: 300_000,
  expect: { timeout: 120_000 },
  workers: 1,
  reporter: "list",
  use: {
    baseURL: `http://localhost:${PORT}`,
    launchOptions: {
      executablePath: process.env.CHROMIUM ?? execSync("command -v chromium").toString().trim(),
    },
  },
  webServer: { command: `npx sirv dist --etag --quiet --port ${PORT}`, port: PORT },
});
