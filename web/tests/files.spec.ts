import { expect } from "@playwright/test";
import { Playground, test } from "./playground";

const SALES = "지점,매출\n서울,40\n부산,2\n";
const TOTAL = 'sum(read_csv("매출.csv").매출)';

test.beforeEach(({ mls }) => mls.visit());

test("a dropped file is read by name, as a Mac spells it too", async ({ mls }) => {
  await mls.drop("매출.csv".normalize("NFD"), SALES);
  await mls.run(TOTAL);
  await expect(mls.results.locator(".mls")).toHaveText("42");
  await mls.run('read_csv("매출.cvs")');
  await expect(mls.results).toContainText("did you mean `매출.csv`?");
});

test("a workbook that a script wrote is downloaded, and read when dropped", async ({ mls }) => {
  await mls.run('write_excel(table({a: [40, 2]}), "out.xlsx")');
  await mls.showTab("Files");
  const workbook = await mls.download("Download out.xlsx");
  await mls.drop("book.xlsx", workbook.content);
  await mls.run('sum(read_excel("book.xlsx").a)');
  await expect(mls.results.locator(".mls")).toHaveText("42");
});

test("a plot is saved as a PNG, by a module that is fetched only then", async ({ mls }) => {
  await mls.run('save(histogram(dataset("iris").petal_width), "petals.png", width = 640)');
  await mls.showTab("Files");
  const { content } = await mls.download("Download petals.png");
  expect([content.toString("latin1", 1, 4), content.readUInt32BE(16)]).toEqual(["PNG", 640]);
  await mls.run('save(histogram([1, 2, 2], title = "꽃잎"), "petals.png")');
  await expect(mls.results).toContainText("save the plot as `.svg`");
});

test("the script and its report are downloaded", async ({ mls }) => {
  const text = "#' # 과제\n6 * 7";
  await mls.run(text);
  const script = await mls.download("Download script");
  expect([script.name, script.content.toString()]).toEqual(["welcome.mls", text]);
  const report = await mls.download("Download report");
  expect(report.name).toBe("welcome.html");
  expect(report.content.toString()).toMatch(/<title>과제<\/title>.*>42</s);
});

test("a script cannot replace a file that the visitor added", async ({ mls }) => {
  await mls.drop("매출.csv", SALES);
  await mls.run('write_csv(table({a: [1]}), "./매출.csv")');
  await expect(mls.results).toContainText("may not replace a file that you added");
  await mls.showTab("Files");
  expect((await mls.download("Download 매출.csv")).content.toString()).toBe(SALES);
});

test("one script imports another", async ({ mls }) => {
  await mls.write("fn double(x) { 2 * x }");
  await mls.name.fill("helpers");
  await mls.name.press("Enter");
  await mls.button("New script").click();
  await mls.run('import "helpers.mls" as helpers\nhelpers.double(21)');
  await expect(mls.results.locator(".mls")).toHaveText("42");
});

test("scripts and files survive a reload, offline too", async ({ mls, page, context }) => {
  await mls.drop("매출.csv", SALES);
  await mls.write(TOTAL);
  await page.waitForFunction(() => navigator.serviceWorker.controller);
  await context.setOffline(true);
  await page.reload();
  await expect(mls.editor).toHaveText(TOTAL);
  await mls.run();
  await expect(mls.results.locator(".mls")).toHaveText("42");
  await mls.run('read_lines("01-language.mls")[0]');
  await expect(mls.results.locator(".mls")).toContainText("The language in ten minutes");
});

test("two tabs keep each other's changes", async ({ mls, context }) => {
  const other = new Playground(await context.newPage());
  await other.visit();
  await other.write("from_the_other_tab = 1");
  await expect(mls.editor).toHaveText("from_the_other_tab = 1");
});

test("the page and its workers may connect to no other host", async ({ mls, page }) => {
  await mls.run("1");
  const refusal = (url: string) =>
    new Promise((resolve) => {
      addEventListener("securitypolicyviolation", (event) => resolve(event.effectiveDirective));
      fetch(url, { mode: "no-cors" }).then(
        () => resolve("connected"),
        () => {},
      );
    });
  // The same server, under another name.
  const elsewhere = page.url().replace("localhost", "127.0.0.1");
  expect(page.workers()).toHaveLength(2);
  for (const scope of page.workers()) {
    expect(await scope.evaluate(refusal, elsewhere)).toBe("connect-src");
  }
  expect(await page.evaluate(refusal, elsewhere)).toBe("connect-src");
});
