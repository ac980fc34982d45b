// The page as a visitor handles it.

import { readFile } from "node:fs/promises";
import { test as base, expect, type Locator, type Page } from "@playwright/test";

export class Playground {
  readonly editor: Locator;
  readonly prompt: Locator;
  readonly results: Locator;
  readonly log: Locator;
  readonly notice: Locator;
  readonly name: Locator;

  constructor(readonly page: Page) {
    this.editor = page.getByRole("textbox", { name: "Script", exact: true });
    this.prompt = page.getByRole("textbox", { name: "Prompt" });
    this.results = page.locator("main");
    this.log = page.getByRole("log");
    this.notice = page.locator("#notice");
    this.name = page.getByRole("textbox", { name: "Name of the script" });
  }

  /** With a lesson open, and nothing run. */
  async visit(): Promise<void> {
    await this.page.goto("/#lesson=welcome.mls");
    await expect(this.name).toHaveValue("welcome.mls");
  }

  button(name: string): Locator {
    return this.page.getByRole("button", { name, exact: true });
  }

  async showTab(name: string): Promise<void> {
    await this.page.getByRole("tab", { name }).click();
  }

  /** Replaces the script. */
  async write(text: string): Promise<void> {
    await this.editor.press("ControlOrMeta+a");
    await this.page.keyboard.insertText(text);
    await this.saved();
  }

  async saved(): Promise<void> {
    await expect(this.page.locator("#saving")).toHaveText("Saved");
  }

  /** Runs the script, or `text` in its place, to its end. */
  async run(text?: string): Promise<void> {
    if (text !== undefined) await this.write(text);
    await this.button("Run").click();
    await expect(this.results).toHaveAttribute("aria-busy", "false");
  }

  async enter(text: string): Promise<void> {
    await this.prompt.focus();
    await this.page.keyboard.insertText(text);
    await this.prompt.press("Enter");
  }

  async drop(name: string, content: string | Buffer): Promise<void> {
    const dataTransfer = await this.page.evaluateHandle(
      ({ name, bytes }) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([new Uint8Array(bytes)], name));
        return transfer;
      },
      { name, bytes: [...Buffer.from(content)] },
    );
    await this.editor.dispatchEvent("drop", { dataTransfer });
    await expect(this.button(`Delete ${name.normalize()}`)).toBeVisible();
    await this.saved();
  }

  async download(button: string): Promise<{ name: string; content: Buffer }> {
    const started = this.page.waitForEvent("download");
    await this.button(button).click();
    const download = await started;
    return { name: download.suggestedFilename(), content: await readFile(await download.path()) };
  }

  async link(): Promise<string> {
    await this.button("Share").click();
    const field = this.page.getByRole("textbox", { name: "Link" });
    await expect(field).toBeVisible();
    const link = await field.inputValue();
    await this.button("Close").click();
    return link;
  }
}

/** Any test also fails on an uncaught error, or on a request to another host. */
export const test = base.extend<{ mls: Playground }>({
  mls: async ({ page, baseURL }, use) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("requestfinished", (request) => {
      if (new URL(request.url()).origin !== baseURL) faults.push(request.url());
    });
    await use(new Playground(page));
    expect(faults).toEqual([]);
  },
});
