// Joins the editor, the panels and the prompt.

import { Prec } from "@codemirror/state";
import { type Command, keymap } from "@codemirror/view";
import { download, part } from "./dom";
import type { Ask } from "./editor/assistant";
import { codeEditing, scriptEditing } from "./editor/editing";
import { Engine } from "./engine/engine";
import type { Program } from "./engine/program";
import type { Place } from "./engine/protocol";
import { isScript } from "./files/entry";
import type { Folder } from "./files/folder";
import { lastOpened, rememberOpened } from "./files/last-opened";
import { readLink } from "./link";
import { complain, dismiss, notify } from "./notice";
import { Files } from "./panels/files";
import { listLessons } from "./panels/lessons";
import { Reference } from "./panels/reference";
import { Results } from "./panels/results";
import { showTab } from "./panels/tabs";
import { Prompt } from "./prompt";
import { Runner } from "./runner";
import { OpenScript } from "./script";
import { share } from "./share";

export class Playground {
  readonly #ask: Ask;
  readonly #runner: Runner;
  readonly #results: Results;
  readonly #reference: Reference;
  readonly #prompt: Prompt;
  readonly #script: OpenScript;

  constructor(
    program: Promise<Program>,
    private readonly folder: Folder,
  ) {
    // The second keeps the editor's help going while the first is busy with a script.
    const [main, spare] = [new Engine(program, folder), new Engine(program, folder)];
    this.#runner = new Runner(main);
    const ask: Ask = (kind, question) => {
      const knowsVariables = kind === "complete" && !this.#runner.isRunning;
      return (knowsVariables ? main : spare).ask(kind, question).catch(() => undefined);
    };
    this.#ask = ask;
    this.#results = new Results(this.#runner);
    this.#reference = new Reference(ask);
    this.#prompt = new Prompt(this.#runner, ask, codeEditing({ ask, name: () => "" }, "Prompt"));
    const editing = scriptEditing({ ask, name: () => this.#script.name });
    this.#script = new OpenScript(folder, [Prec.high(this.#keys()), editing], {
      onOpen: () => this.#results.clear(),
      onFile: (name) => {
        rememberOpened(name);
        forgetLink();
      },
    });
    const open = (name: string) => this.#open(name).catch(complain);
    listLessons(folder, open);
    new Files(folder, { open, removed: (name) => this.#close(name).catch(complain) });
    this.#connectToolbar();
  }

  /** Only the course's greeting runs unasked. */
  async start(): Promise<void> {
    addEventListener("hashchange", () => this.#openLink());
    if (await this.#openLink()) return;
    await this.#openUsual();
    if (this.#script.name === this.#greeting && this.#script.isLesson) {
      await this.#results.run(this.#script);
    }
  }

  get #greeting(): string | undefined {
    return [...this.folder.course.keys()].find(isScript);
  }

  async #openUsual(): Promise<void> {
    const name = [lastOpened(), this.#greeting].find((name) => name && this.folder.get(name));
    if (name) await this.#script.openFile(name);
    else this.#script.openLoose({ name: "", text: "" });
  }

  /** Tells whether the address had anything to open. */
  async #openLink(): Promise<boolean> {
    try {
      const linked = await readLink(location.hash);
      if (!linked) return false;
      if ("lesson" in linked) {
        await this.#open(linked.lesson);
        if (!this.#script.isLesson)
          notify("This is your own copy of the lesson, with your changes.");
      } else {
        this.#script.openLoose(linked);
        showTab("results");
        notify("This script came from a link and has not run. Your own scripts are under Files.");
      }
      return true;
    } catch (error) {
      complain(error);
      forgetLink();
      return false;
    }
  }

  async #open(name: string): Promise<void> {
    await this.#script.openFile(name);
    dismiss();
    showTab("results");
    this.#script.view.dom.scrollIntoView({ block: "nearest" });
  }

  async #close(name: string): Promise<void> {
    if (name === this.#script.name) await this.#openUsual();
  }

  #connectToolbar(): void {
    const script = this.#script;
    part("run").onclick = part("first-run").onclick = () => {
      void this.#runScript();
      // On a phone the results lie below the screen.
      part("panels").scrollIntoView({ block: "nearest", behavior: "smooth" });
    };
    part("run-statement").onclick = () => this.#runStatement();
    part("new").onclick = () => {
      script.openLoose({ name: "", text: "" });
      forgetLink();
      script.view.focus();
    };
    part("download-script").onclick = () => download(script.name, new Blob([script.text]));
    part("share").onclick = () =>
      share(script.isLesson ? { lesson: script.name } : script).catch(complain);
    // Wherever the focus is, and before an editor takes the keys for a new line.
    const runOnKeys = (event: KeyboardEvent) => {
      if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      void this.#runScript();
    };
    addEventListener("keydown", runOnKeys, { capture: true });
  }

  #keys() {
    const always =
      (act: () => unknown): Command =>
      () => {
        act();
        return true;
      };
    return keymap.of([
      { key: "Shift-Enter", run: always(() => this.#runStatement()) },
      { key: "F1", run: always(() => this.#explain()) },
    ]);
  }

  /** It starts afresh, so a run that is under way has nothing to add. */
  async #runScript(): Promise<void> {
    dismiss();
    this.#runner.stop();
    await this.#results.run(this.#script);
  }

  /** Runs the selection, or else the statement at the cursor, and moves on to the next line. */
  async #runStatement(): Promise<void> {
    const { view } = this.#script;
    const { doc, selection } = view.state;
    const range = selection.main.empty ? await this.#ask("statement", this.#place) : selection.main;
    if (!range) return;
    if (selection.main.empty && view.state.doc === doc) {
      const anchor = Math.min(doc.lineAt(range.to).to + 1, doc.length);
      view.dispatch({ selection: { anchor }, scrollIntoView: true });
    }
    await this.#prompt.enter(doc.sliceString(range.from, range.to));
  }

  async #explain(): Promise<void> {
    const found = await this.#ask("hover", this.#place);
    if (found) this.#reference.show(found.html);
    else showTab("reference");
  }

  get #place(): Place {
    const { name, text, view } = this.#script;
    return { name, text, offset: view.state.selection.main.head };
  }
}

/** So that a reload shows what is open now, and not what the link held. */
function forgetLink(): void {
  if (location.hash) history.replaceState(null, "", location.pathname + location.search);
}
