// The list of files, and bringing files in and out.

import { batched, download, element, part } from "../dom";
import { blobOf, type Entry, isScript } from "../files/entry";
import type { Folder } from "../files/folder";
import { complain, notify } from "../notice";
import { showTab } from "./tabs";

const MOST_BYTES = 500e6;
const ORIGINS = { visitor: "yours", script: "written by a script", course: "from the course" };

export interface ScriptActions {
  open(name: string): void;
  removed(name: string): void;
}

export class Files {
  readonly #list = part("file-list");
  readonly #count = part("file-count");

  constructor(
    private readonly folder: Folder,
    private readonly scripts: ScriptActions,
  ) {
    const picker = part<HTMLInputElement>("file-picker");
    part("add-files").onclick = () => picker.click();
    picker.onchange = async () => {
      await this.#addAll([...(picker.files ?? [])]);
      picker.value = "";
    };
    this.#acceptDrops();
    folder.onChange(batched(100, () => this.#draw()));
    this.#draw();
  }

  /** Before the editor sees them, which would paste a file's text into the script. */
  #acceptDrops(): void {
    const handle = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      event.stopPropagation();
      document.body.classList.toggle("dropping", event.type === "dragover");
      if (event.type === "drop") void this.#addAll([...event.dataTransfer.files]);
    };
    for (const type of ["dragover", "dragleave", "drop"] as const) {
      addEventListener(type, handle, { capture: true });
    }
  }

  async #addAll(files: File[]): Promise<void> {
    showTab("files");
    for (const file of files) await this.#add(file).catch(complain);
  }

  async #add(file: File): Promise<void> {
    // macOS spells Hangul in a file's name letter by letter, and a keyboard by syllables.
    const name = file.name.normalize();
    if (file.size > MOST_BYTES) {
      throw new Error(`“${name}” is over this page's limit of 500 MB. The installed mls reads it.`);
    }
    // A copy, since a `File` stops being readable when the one on the disk changes.
    const bytes = await file.arrayBuffer().catch(() => {
      throw new Error(`Cannot read “${name}”. If it is a folder, add the files in it.`);
    });
    if (this.folder.get(name) && !confirm(`Replace the “${name}” that is here?`)) return;
    this.folder.put(name, { origin: "visitor", content: new Blob([bytes]) });
    if (isScript(name)) this.scripts.open(name);
    else notify(`Added “${name}”. A script can read it by that name.`);
  }

  #remove(name: string): void {
    const question = this.folder.course.has(name)
      ? `Discard your changes to “${name}”?`
      : `Delete “${name}” from this browser?`;
    if (!confirm(question)) return;
    this.folder.remove(name);
    this.scripts.removed(name);
  }

  #draw(): void {
    const files = [...this.folder.entries()]
      .filter(([name, { origin }]) => origin !== "course" || !isScript(name))
      .sort(([a], [b]) => a.localeCompare(b));
    this.#count.textContent = files.length > 0 ? String(files.length) : "";
    this.#list.replaceChildren(...files.map(([name, entry]) => this.#row(name, entry)));
  }

  #row(name: string, { origin, content }: Entry): HTMLElement {
    const action = (verb: string, onclick: () => void) =>
      element("button", { className: "plain", ariaLabel: `${verb} ${name}`, onclick }, verb);
    const save = () => blobOf(content).then((blob) => download(name, blob), complain);
    const size = content instanceof Blob ? `${sizeOf(content)} · ` : "";
    return element(
      "li",
      {},
      element("div", {}, element("span", {}, name), element("small", {}, size + ORIGINS[origin])),
      isScript(name) ? action("Open", () => this.scripts.open(name)) : "",
      action("Download", save),
      origin === "course" ? "" : action("Delete", () => this.#remove(name)),
    );
  }
}

function sizeOf({ size }: Blob): string {
  return size < 1e6 ? `${Math.ceil(size / 1e3)} kB` : `${(size / 1e6).toFixed(1)} MB`;
}
