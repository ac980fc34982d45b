// Small helpers for the page's elements.

/** The element of `index.html` that has this id. */
export function part<T extends HTMLElement = HTMLElement>(id: string): T {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found as T;
}

/** A child that is a string becomes text, never markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Only for HTML that mls made, in which it has escaped all of the user's text. */
export function rendered(className: string, html: string): HTMLElement {
  return element("div", { className, innerHTML: html });
}

/** Words between backticks are code. */
export function withCode(text: string): HTMLElement {
  const piece = (words: string, index: number) => (index % 2 ? element("code", {}, words) : words);
  return element("div", { className: "words" }, ...text.split("`").map(piece));
}

export function download(name: string, content: Blob): void {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  element("a", { href, download: name }).click();
  // The browser reads it after the click has returned.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** `work`, run once for all the calls that come within `milliseconds` of the first. */
export function batched(milliseconds: number, work: () => void): () => void {
  let isDue = false;
  return () => {
    if (isDue) return;
    isDue = true;
    setTimeout(() => {
      isDue = false;
      work();
    }, milliseconds);
  };
}
