// The list of the course's lessons.

import { element, part } from "../dom";
import { type Entry, isScript, textOf } from "../files/entry";
import type { Folder } from "../files/folder";
import { complain } from "../notice";
import { whenShown } from "./tabs";

export function listLessons(folder: Folder, open: (name: string) => void): void {
  const list = part("lesson-list");
  const titles = new Map<string, string>();

  async function item([name, { content }]: [string, Entry]): Promise<HTMLElement> {
    const title = titles.get(name) ?? titleOf(await textOf(content)) ?? name;
    titles.set(name, title);
    const note = folder.get(name)?.origin === "course" ? name : `${name} · with your changes`;
    const label = [element("span", {}, title), element("small", {}, note)];
    return element("li", {}, element("button", { onclick: () => open(name) }, ...label));
  }

  whenShown("lessons", () => {
    const lessons = [...folder.course].filter(([name]) => isScript(name));
    Promise.all(lessons.map(item)).then((items) => list.replaceChildren(...items), complain);
  });
}

/** The heading on a script's first line. */
function titleOf(script: string): string | undefined {
  return /^#' *#+ *(.+)/.exec(script)?.[1];
}
