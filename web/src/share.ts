// The dialog that hands out a link.

import { part } from "./dom";
import { type Linked, linkTo } from "./link";

const dialog = part<HTMLDialogElement>("share-dialog");
const field = part<HTMLInputElement>("share-link");
const copy = part("share-copy");

copy.onclick = async () => {
  field.select();
  try {
    await navigator.clipboard.writeText(field.value);
    copy.textContent = "Copied";
  } catch {
    // A page that is served without HTTPS has no clipboard.
    copy.textContent = "Press Ctrl+C";
  }
};

export async function share(linked: Linked): Promise<void> {
  field.value = await linkTo(linked);
  copy.textContent = "Copy";
  dialog.showModal();
}
