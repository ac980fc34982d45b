import { expect } from "@playwright/test";
import { test } from "./playground";

test.beforeEach(({ mls }) => mls.visit());

test("colours and mistakes land on their words, after Hangul and emoji", async ({ mls, page }) => {
  await mls.write('이름 = "😀"\nprint(이름, mediann([1]))');
  await expect(mls.editor.locator(".text")).toHaveText('"😀"');
  await expect(mls.editor.locator(".cm-lintRange-error")).toHaveText("mediann");
  await mls.editor.press("F8");
  await expect(page.locator(".cm-diagnostic")).toContainText("did you mean median?");
});

test("completion knows the library, options and the last run's columns", async ({ mls, page }) => {
  const complete = async (typed: string, offer: string) => {
    await page.keyboard.insertText(typed);
    await expect(page.getByRole("option")).toHaveText([offer]);
    await mls.editor.press("Tab");
  };
  await mls.run('flowers = dataset("iris")\n');
  await mls.editor.focus();
  await complete("histog", "histogram");
  await complete("(flowers.petal_w", "petal_width");
  await complete(", bins", "bins = ");
  await expect(mls.editor).toContainText("histogram(flowers.petal_width, bins = ");
  await expect(page.locator(".usage b")).toContainText("bins");
});

test("a function's manual shows under the pointer, and with F1", async ({ mls, page }) => {
  await mls.write("median([1, 2])");
  await expect(mls.editor.locator(".call")).toHaveText("median");
  await mls.editor.locator(".call").hover();
  await expect(page.locator(".cm-tooltip .manual")).toContainText("median(");
  await mls.editor.press("Home");
  await mls.editor.press("F1");
  await expect(page.getByRole("tabpanel", { name: "Reference" })).toContainText("median(");
});

test("Hangul is composed with an input method", async ({ mls, page }) => {
  await mls.write("# 1\n");
  const inputMethod = await page.context().newCDPSession(page);
  for (const steps of ["ㅍ펴평", "ㄱ규균"]) {
    for (const text of steps) {
      await inputMethod.send("Input.imeSetComposition", {
        text,
        selectionStart: 1,
        selectionEnd: 1,
      });
      await expect(mls.editor).toContainText(text);
    }
    await inputMethod.send("Input.insertText", { text: steps.slice(-1) });
  }
  await page.keyboard.insertText(" = 21\n평균 * 2");
  await mls.run();
  await expect(mls.results.locator(".mls")).toHaveText("42");
});

test("the reference is searched with the keyboard alone", async ({ mls, page }) => {
  await mls.editor.focus();
  for (const key of ["Tab", "Tab", "ArrowRight", "ArrowRight", "Tab"])
    await page.keyboard.press(key);
  await page.keyboard.type("kmeans");
  await expect(mls.button("regress")).toBeHidden();
  await mls.button("kmeans").press("Enter");
  await expect(page.locator(".manual")).toContainText("kmeans(");
});
