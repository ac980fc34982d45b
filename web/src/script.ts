// The script in the editor. It becomes a file of the visitor's at the first change, so that a
// lesson or a link that was only read leaves nothing behind.

import { EditorState, type Extension, Transaction } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { part } from "./dom";
import type { Script } from "./engine/protocol";
import { isScript, textOf } from "./files/entry";
import type { Folder } from "./files/folder";
import { complain, notify } from "./notice";

const LONGEST_NAME = 80;

export class OpenScript implements Script {
  readonly view = new EditorView({ parent: part("editor") });
  name = "";
  readonly #nameField = part<HTMLInputElement>("script-name");
  /** Whether it came from a link or is new, and so is no file yet. */
  #isLoose = false;

  /** `onOpen` hears of each other script, and `onFile` of the file that the editor shows. */
  constructor(
    private readonly folder: Folder,
    private readonly extensions: Extension,
    private readonly listener: { onOpen(): void; onFile(name: string): void },
  ) {
    this.#nameField.onchange = () => this.#rename(this.#nameField.value);
    folder.onChange((changedElsewhere) => {
      if (changedElsewhere === this.name && !this.#isLoose) this.#follow().catch(complain);
    });
  }

  get text(): string {
    return this.view.state.doc.toString();
  }

  get isLesson(): boolean {
    return this.folder.get(this.name)?.origin === "course";
  }

  async openFile(name: string): Promise<void> {
    const entry = this.folder.get(name);
    if (!entry) throw new Error(`There is no “${name}” here. Lessons lists what there is.`);
    this.#show({ name, text: await textOf(entry.content) }, false);
    this.listener.onFile(name);
  }

  /** Under a name that no file has. */
  openLoose({ name, text }: Script): void {
    this.#show({ name: this.folder.freeName(scriptName(name)), text }, true);
  }

  #show({ name, text }: Script, isLoose: boolean): void {
    this.#setName(name);
    this.#isLoose = isLoose;
    const keeper = EditorView.updateListener.of(({ transactions }) => {
      const isEdit = (change: Transaction) =>
        change.docChanged && !change.annotation(Transaction.remote);
      if (transactions.some(isEdit)) this.#keep();
    });
    this.view.setState(EditorState.create({ doc: text, extensions: [this.extensions, keeper] }));
    this.view.scrollDOM.scrollTo(0, 0);
    this.listener.onOpen();
  }

  #keep(): void {
    // A file may have taken the name since.
    if (this.#isLoose) this.#setName(this.folder.freeName(this.name));
    this.#isLoose = false;
    this.folder.put(this.name, { origin: "visitor", content: this.text });
    this.listener.onFile(this.name);
  }

  #rename(wanted: string): void {
    const [old, name] = [this.name, scriptName(wanted)];
    if (name !== old && this.folder.get(name)) {
      notify(`There is already a file “${name}”. Choose another name.`);
      this.#setName(old);
      return;
    }
    const hadFile = !this.#isLoose;
    this.#setName(name);
    this.#keep();
    if (hadFile && name !== old) this.folder.remove(old);
  }

  #setName(name: string): void {
    this.name = name;
    this.#nameField.value = name;
    document.title = `${name} · mls`;
  }

  /** Takes over another tab's edit, which the next one here would otherwise undo. */
  async #follow(): Promise<void> {
    const entry = this.folder.get(this.name);
    if (!entry) return;
    const insert = await textOf(entry.content);
    const changes = { from: 0, to: this.view.state.doc.length, insert };
    this.view.dispatch({ changes, annotations: Transaction.remote.of(true) });
  }
}

/** `wanted` may come from a stranger's link. */
function scriptName(wanted: string): string {
  const plain = wanted.normalize().replace(/[\p{C}/\\]/gu, "");
  const name = [...plain].slice(0, LONGEST_NAME).join("").trim() || "untitled";
  return isScript(name) ? name : `${name}.mls`;
}
