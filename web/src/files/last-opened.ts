// Which script to open on the next visit. A browser that forbids storage simply forgets.

import { STORAGE_NAME } from "./folder";

export function lastOpened(): string | null {
  try {
    return localStorage.getItem(STORAGE_NAME);
  } catch {
    return null;
  }
}

export function rememberOpened(name: string): void {
  try {
    localStorage.setItem(STORAGE_NAME, name);
  } catch {
    // The first write of a file reports it.
  }
}
