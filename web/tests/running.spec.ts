import { expect } from "@playwright/test";
import { test } from "./playground";

test("a first visit shows prose, mathematics, a chart and a table", async ({ mls, page }) => {
  await page.goto("/");
  await expect(mls.results.getByRole("heading", { name: "Welcome to mls" })).toBeVisible();
  await expect(mls.results).toContainText("through 333 birds");
  for (const kind of ["math", "figure svg", "table"]) {
    await expect(mls.results.locator(kind).first()).toBeVisible();
  }
});

test("a regression has the figures that R gives, and the prompt its variables", async ({ mls }) => {
  await mls.visit();
  await mls.run('model = regress(dataset("mtcars"), mpg ~ wt + hp)\nmodel');
  await expect(mls.results).toContainText("mpg = 37.23 − 3.878·wt − 0.03177·hp");
  await mls.enter("predict(model, {wt: 3, hp: 120})");
  await expect(mls.log).toContainText("21.781");
});

test("whole numbers past 32 bits mean what they do in the installed program", async ({ mls }) => {
  await mls.visit();
  await mls.run("text(integers(1, high = 1e15, seed = 1e12)[0])\n[7, 8][2^32]");
  await expect(mls.results.locator(".mls")).toHaveText("795943350919533");
  await expect(mls.results.locator("#_error")).toContainText("out of range");
});

test("statements run one by one from the cursor", async ({ mls }) => {
  await mls.visit();
  await mls.write('낱말 = [\n  20,\n  22,\n]\n# Then:\nsum(낱말) * 100\nerror("too far")');
  await mls.editor.press("ControlOrMeta+Home");
  await mls.editor.press("ArrowDown");
  await mls.editor.press("Shift+Enter");
  await expect(mls.log).toContainText("22,");
  await mls.editor.press("Shift+Enter");
  await expect(mls.log).toContainText("4200");
  await expect(mls.log).not.toContainText("too far");
});

test("the prompt waits for an open bracket, explains errors and recalls", async ({ mls }) => {
  await mls.visit();
  await mls.enter("sum([40,");
  await expect(mls.prompt.locator(".cm-line")).toHaveCount(2);
  await mls.enter("2])");
  await expect(mls.log.locator(".mls")).toHaveText("42");
  await mls.enter("mediann([1])");
  await expect(mls.log).toContainText("did you mean `median`?");
  await mls.prompt.press("ArrowUp");
  await expect(mls.prompt).toHaveText("mediann([1])");
});

test("an error follows the results before it", async ({ mls }) => {
  await mls.visit();
  await mls.run('6 * 7\ndataset("iris").speces');
  await expect(mls.results.locator(".mls")).toHaveText("42");
  await expect(mls.results.locator("#_error")).toContainText("species");
});

test("the editor helps during an endless run, and Stop keeps the rest", async ({ mls, page }) => {
  await mls.visit();
  await mls.write('write_csv(table({a: [1]}), "early.csv")\n6 * 7\nwhile true { }');
  await mls.editor.press("ControlOrMeta+Enter");
  await expect(mls.results).toHaveText("42");
  await mls.editor.pressSequentially("\nregr");
  await expect(page.getByRole("option", { name: "regress" })).toBeVisible();

  await mls.button("Stop").click();
  await expect(mls.results).toContainText(/42\s*You stopped the run.*variables are gone/);
  await mls.run('read_csv("early.csv").a[0] + 1');
  await expect(mls.results.locator(".mls")).toHaveText("2");
});

test("long work shows its progress", async ({ mls, page }) => {
  await mls.visit();
  await mls.write('mlp(dataset("iris"), species ~ ., epochs = 1000000)');
  await mls.button("Run").click();
  await expect(page.getByRole("status")).toContainText("loss");
  await mls.button("Stop").click();
  await expect(page.getByRole("status")).toHaveText("Stopped");
});

const EXCESSES = {
  "one request for too much memory": ["zeros(1e9)", "of memory"],
  "running out of memory": ["all = [{cells: zeros(5e7)} for i in range(9)]", "used up the memory"],
  "endless recursion": ["fn down(n) { 1 + down(n + 1) }\ndown(0)", /too deep/],
  "endless output": ["while true { print(1) }", "more output than the page can hold"],
} as const;

for (const [excess, [script, words]] of Object.entries(EXCESSES)) {
  test(`${excess} is explained, and the next run works`, async ({ mls }) => {
    await mls.visit();
    await mls.run(script);
    await expect(mls.results.locator("div.error")).toContainText(words);
    await mls.run("6 * 7");
    await expect(mls.results.locator(".mls")).toHaveText("42");
  });
}

test("a user's text stays text", async ({ mls, page }) => {
  const markup = "<img src=x onerror=alert(1)>";
  await mls.visit();
  await mls.drop(`${markup}.csv`, `${markup},y\n1,2\n`);
  await mls.run(`#' ${markup}\nt = read_csv("${markup}.csv")\nt\nscatter(t)\nerror("${markup}")`);
  await expect(mls.results.getByRole("columnheader", { name: markup })).toBeVisible();
  await mls.enter(`print("${markup}")`);
  await expect(mls.log.locator(".mls")).toHaveText(markup);
  await expect(page.locator("img:not(.cm-widgetBuffer)")).toHaveCount(0);
});

test("on a phone the panes stack, and nothing spills sideways", async ({ mls, page }) => {
  await page.setViewportSize({ width: 360, height: 740 });
  await mls.visit();
  await mls.run();
  const panes = await page
    .locator(".script, .panels, .console")
    .evaluateAll((panes) => panes.map((pane) => pane.getBoundingClientRect().width));
  expect(panes).toEqual([360, 360, 360]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
});
