// A script's results, as `mls report` draws them.

import { download, part } from "../dom";
import type { Script } from "../engine/protocol";
import type { Runner } from "../runner";
import { showTab } from "./tabs";

export class Results {
  readonly #panel = part("results");
  readonly #report = part("report");
  readonly #save = part<HTMLButtonElement>("download-report");
  /** Stands for the run that the panel belongs to. An earlier one may still be finishing. */
  #current: symbol | undefined;

  constructor(private readonly runner: Runner) {
    this.#report.onclick = (event) => this.#followLink(event);
  }

  clear(): void {
    this.#current = undefined;
    this.#report.replaceChildren();
    this.#report.ariaBusy = "false";
    this.#save.disabled = true;
  }

  /** The old results stay until there are new ones, so that a short run does not flicker. */
  async run({ name, text }: Script): Promise<void> {
    showTab("results");
    const run = Symbol();
    const scrolled = this.#panel.scrollTop;
    let isFirst = true;
    this.#current = run;
    this.#report.ariaBusy = "true";
    this.#save.disabled = true;
    const answer = await this.runner.run("run", { name, text }, (results) => {
      if (this.#current !== run) return;
      if (isFirst) this.#report.replaceChildren();
      isFirst = false;
      this.#report.append(results);
      this.#panel.scrollTop = this.#panel.scrollHeight;
    });
    if (this.#current !== run) return;
    this.#report.ariaBusy = "false";
    if (!answer) return;

    const page = new DOMParser().parseFromString(answer.page, "text/html");
    this.#report.lang = page.documentElement.lang;
    this.#report.replaceChildren();
    // One by one, since there may be more than a call can take.
    for (const child of [...(page.querySelector("main")?.children ?? [])]) {
      this.#report.append(child);
    }
    this.#panel.scrollTop = scrolled;
    if (answer.hasFailed) this.#reveal("_error");
    this.#save.disabled = false;
    this.#save.onclick = () => download(name.replace(/\.mls$/, ".html"), new Blob([answer.page]));
  }

  /** A link in the prose must not take the page, and its variables, away. */
  #followLink(event: MouseEvent): void {
    const address = (event.target as Element).closest("a")?.getAttribute("href");
    if (typeof address !== "string") return;
    event.preventDefault();
    if (!address.startsWith("#") || !this.#reveal(decodeURIComponent(address.slice(1)))) {
      open(address, "_blank", "noreferrer");
    }
  }

  #reveal(id: string): boolean {
    const target = this.#report.querySelector(`[id="${CSS.escape(id)}"]`);
    target?.scrollIntoView({ block: "center" });
    return target !== null;
  }
}
