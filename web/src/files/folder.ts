// Every file that a script can see: those kept in this browser, over those of the course.

import { createStore, del, entries, get, set } from "idb-keyval";
import type { Entry } from "./entry";

/** Two courses on one host keep their files apart. */
export const STORAGE_NAME = `mls ${new URL(".", location.href).pathname}`;

export type Saving = "saved" | "saving" | "failed";

export class Folder {
  readonly #store = createStore(STORAGE_NAME, "files");
  readonly #otherTabs = new BroadcastChannel(STORAGE_NAME);
  readonly #listeners: ((changedElsewhere?: string) => void)[] = [];
  #own = new Map<string, Entry>();
  /** The names whose stored state is behind, and whether a write is under way for each. */
  readonly #unsaved = new Map<string, Exclude<Saving, "saved">>();

  private constructor(readonly course: Map<string, Entry>) {
    this.#otherTabs.onmessage = ({ data }: MessageEvent<string>) => this.#reload(data);
  }

  static async open(course: Map<string, Entry>): Promise<Folder> {
    const folder = new Folder(course);
    // A browser that forbids storage still runs scripts, and the first write reports it.
    folder.#own = new Map(await entries<string, Entry>(folder.#store).catch(() => []));
    return folder;
  }

  get saving(): Saving {
    const states = new Set(this.#unsaved.values());
    return states.has("failed") ? "failed" : states.has("saving") ? "saving" : "saved";
  }

  entries(): Map<string, Entry> {
    return new Map([...this.course, ...this.#own]);
  }

  get(name: string): Entry | undefined {
    return this.#own.get(name) ?? this.course.get(name);
  }

  /** `wanted`, with a number if a file has that name. */
  freeName(wanted: string): string {
    let name = wanted;
    for (let number = 2; this.get(name); number++) {
      name = wanted.replace(/(\.[^.]*)?$/, `-${number}$1`);
    }
    return name;
  }

  put(name: string, entry: Entry): void {
    this.#own.set(name, entry);
    void this.#save(name);
  }

  remove(name: string): void {
    this.#own.delete(name);
    void this.#save(name);
  }

  /** `listener` is given the file's name if it was another tab that changed it. */
  onChange(listener: (changedElsewhere?: string) => void): void {
    this.#listeners.push(listener);
  }

  /** One write at a time for each file, however fast it changes. */
  async #save(name: string): Promise<void> {
    if (this.#unsaved.get(name) === "saving") return;
    this.#unsaved.set(name, "saving");
    this.#announce();
    try {
      let entry: Entry | undefined;
      do {
        entry = this.#own.get(name);
        await (entry ? set(name, entry, this.#store) : del(name, this.#store));
      } while (entry !== this.#own.get(name));
      this.#unsaved.delete(name);
      this.#otherTabs.postMessage(name);
    } catch {
      this.#unsaved.set(name, "failed");
    }
    this.#announce();
  }

  async #reload(name: string): Promise<void> {
    const entry = await get<Entry>(name, this.#store);
    if (this.#unsaved.has(name)) return;
    if (entry) this.#own.set(name, entry);
    else this.#own.delete(name);
    this.#announce(name);
  }

  #announce(changedElsewhere?: string): void {
    for (const listener of this.#listeners) listener(changedElsewhere);
  }
}
