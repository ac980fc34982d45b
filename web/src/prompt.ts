// The prompt, which shares the script's variables.

import { insertNewlineAndIndent } from "@codemirror/commands";
import { type Extension, Prec } from "@codemirror/state";
import { type Command, EditorView, keymap, placeholder } from "@codemirror/view";
import { element, part, rendered } from "./dom";
import type { Ask } from "./editor/assistant";
import type { Runner } from "./runner";

const EXCHANGES_KEPT = 200;

export class Prompt {
  readonly #log = part("log");
  readonly #view: EditorView;
  /** Earlier inputs, and last the one that is being typed. */
  readonly #history = [""];
  #recalled = 0;

  constructor(
    private readonly runner: Runner,
    private readonly ask: Ask,
    editing: Extension,
  ) {
    const submit: Command = () => {
      void this.#submit();
      return true;
    };
    const keys = keymap.of([
      { key: "Enter", run: submit, shift: insertNewlineAndIndent },
      { key: "ArrowUp", run: () => this.#recall(-1) },
      { key: "ArrowDown", run: () => this.#recall(+1) },
    ]);
    this.#view = new EditorView({
      parent: part("prompt"),
      extensions: [Prec.high(keys), editing, placeholder("Try a variable, or ?regress")],
    });
    part("clear").onclick = () => this.#log.replaceChildren();
  }

  /** Runs `text` as if it had been typed here. */
  async enter(text: string): Promise<void> {
    const exchange = element("div", {}, element("pre", { className: "input" }, text));
    const output = (results: HTMLElement) => {
      exchange.append(results);
      // A long answer is read from its top.
      this.#log.scrollTop = exchange.offsetTop;
    };
    this.#log.append(exchange);
    this.#log.scrollTop = exchange.offsetTop;
    if (this.#log.childElementCount > EXCHANGES_KEPT) this.#log.firstElementChild?.remove();
    const errors = await this.runner.run("enter", { text }, output);
    for (const error of errors ?? []) output(rendered("error", error));
  }

  /** The line is cleared before mls is asked, so that a fast typist's next one is not mixed in. */
  async #submit(): Promise<void> {
    const text = this.#text;
    if (!text.trim()) return;
    this.#text = "";
    if (await this.ask("isIncomplete", { text })) {
      this.#text = `${text}\n${this.#text}`;
      return;
    }
    this.#history.splice(-1, 1, text, "");
    this.#recalled = this.#history.length - 1;
    await this.enter(text);
  }

  /** Only from the first or last line, since between them the arrows move the cursor. */
  #recall(step: -1 | 1): boolean {
    const { doc, selection } = this.#view.state;
    const isAtEdge = doc.lineAt(selection.main.head).number === (step < 0 ? 1 : doc.lines);
    const wanted = this.#history[this.#recalled + step];
    if (!isAtEdge || wanted === undefined) return false;
    if (this.#recalled === this.#history.length - 1) this.#history[this.#recalled] = this.#text;
    this.#recalled += step;
    this.#text = wanted;
    return true;
  }

  get #text(): string {
    return this.#view.state.doc.toString();
  }

  set #text(insert: string) {
    const changes = { from: 0, to: this.#view.state.doc.length, insert };
    this.#view.dispatch({ changes, selection: { anchor: insert.length } });
  }
}
