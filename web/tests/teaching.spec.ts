import { deflateSync } from "node:zlib";
import { expect } from "@playwright/test";
import { Playground, test } from "./playground";

test("a lesson opens from the list, runs, and is shared by name", async ({ mls, page }) => {
  await mls.visit();
  await mls.showTab("Lessons");
  await page.getByRole("button", { name: "기온이 오르면" }).click();
  await expect(mls.name).toHaveValue("14-korean.mls");
  await mls.run();
  await expect(mls.results.locator("figure").first()).toBeVisible();
  await expect(mls.results.locator(".error")).toHaveCount(0);
  expect(await mls.link()).toMatch(/#lesson=14-korean\.mls$/);
});

test("changes to a lesson are kept until they are discarded", async ({ mls, page }) => {
  await mls.visit();
  await mls.write("mine = 1");
  await page.goto("/#lesson=welcome.mls");
  await expect(mls.notice).toContainText("your own copy");
  await expect(mls.editor).toHaveText("mine = 1");
  await mls.showTab("Files");
  page.once("dialog", (dialog) => dialog.accept());
  await mls.button("Delete welcome.mls").click();
  await expect(mls.editor).toContainText("Welcome to mls");
});

test("a link shows its script, runs nothing and overwrites nothing", async ({ mls, browser }) => {
  const exercise = 'print("안녕" + "하세요")';
  await mls.visit();
  await mls.write(exercise);
  const link = await mls.link();

  const student = new Playground(await browser.newPage());
  await student.visit();
  await student.write("my_own_work = 1");
  await student.page.goto("about:blank");
  await student.page.goto(link);
  await expect(student.editor).toHaveText(exercise);
  await expect(student.name).toHaveValue("welcome-2.mls");
  await expect(student.button("Run the script")).toBeVisible();
  await student.run();
  await expect(student.results.locator(".mls")).toHaveText("안녕하세요");

  await student.write("an_answer = 2");
  await student.showTab("Files");
  await student.button("Open welcome.mls").click();
  await expect(student.editor).toHaveText("my_own_work = 1");
  await student.page.close();
});

test("a link that is damaged, too large or to no lesson is refused", async ({ mls, page }) => {
  const packed = (text: string | Buffer) => deflateSync(text).toString("base64url");
  const refusals = {
    [`script=${packed("1 + 1").slice(0, -3)}`]: "This link is damaged",
    [`script=${packed(Buffer.alloc(1e8))}`]: "at most 200 kB",
    "lesson=99-nothing.mls": "There is no “99-nothing.mls”",
  };
  await mls.visit();
  await mls.write("mine = 1");
  for (const [fragment, words] of Object.entries(refusals)) {
    await page.goto(`/#${fragment}`);
    await expect(mls.notice).toContainText(words);
    await expect(mls.editor).toHaveText("mine = 1");
  }
});

test.describe("a teacher's own course", () => {
  // Playwright cannot stand in for the server behind a service worker.
  test.use({ serviceWorkers: "block" });

  test("greets with its first lesson, which reads its data", async ({ mls, page, context }) => {
    const course = {
      "index.json": '["1주차.mls", "data/scores.csv"]',
      "1주차.mls": 'mean(read_csv("data/scores.csv").score)',
      "data/scores.csv": "score\n40\n44\n",
    };
    for (const [name, body] of Object.entries(course)) {
      await context.route(`/course/${encodeURI(name)}`, (route) => route.fulfill({ body }));
    }
    await page.goto("/");
    await expect(mls.results.locator(".mls")).toHaveText("42");
  });
});
