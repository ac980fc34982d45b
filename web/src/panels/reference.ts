// Every function by topic, and each one's manual, from mls's own declarations.

import { element, part, rendered } from "../dom";
import type { Ask } from "../editor/assistant";
import { showTab, whenShown } from "./tabs";

export class Reference {
  readonly #panel = part("reference");
  readonly #search = part<HTMLInputElement>("reference-search");
  readonly #body = part("reference-body");

  constructor(private readonly ask: Ask) {
    this.#search.oninput = () => this.#list();
    whenShown("reference", () => {
      if (!this.#body.hasChildNodes()) void this.#list();
    });
  }

  /** Takes a manual as mls renders it. */
  show(html: string): void {
    const onclick = () => {
      this.#search.focus();
      void this.#list();
    };
    const back = element("button", { className: "plain", onclick }, "← All functions");
    const hadFocus = this.#body.contains(document.activeElement);
    this.#body.replaceChildren(back, rendered("mls manual", html));
    showTab("reference");
    this.#panel.scrollTop = 0;
    if (hadFocus) back.focus();
  }

  async #list(): Promise<void> {
    const topics = (await this.ask("topics", {})) ?? [];
    const sought = this.#search.value.trim().toLowerCase();
    const sections = topics.flatMap(([title, names]) => {
      const isTopic = title.toLowerCase().includes(sought);
      const found = names.filter((name) => isTopic || name.includes(sought));
      const buttons = element(
        "div",
        { className: "names" },
        ...found.map((name) => this.#link(name)),
      );
      return found.length > 0 ? [element("h3", {}, title), buttons] : [];
    });
    const nothing = element("p", {}, `No function or topic has “${sought}” in its name.`);
    this.#body.replaceChildren(...(sections.length > 0 ? sections : [nothing]));
  }

  #link(name: string): HTMLElement {
    const onclick = async () => this.show((await this.ask("manual", { name })) ?? "");
    return element("button", { onclick }, name);
  }
}
