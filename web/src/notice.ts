// One line under the toolbar, for what the visitor should know now.

import { part } from "./dom";

const bar = part("notice");
const words = part("notice-words");
part("notice-close").onclick = dismiss;

export function notify(message: string): void {
  bar.hidden = false;
  words.textContent = message;
}

export function complain(error: unknown): void {
  notify(error instanceof Error ? error.message : String(error));
}

export function dismiss(): void {
  bar.hidden = true;
}
