// Starts the page.

import { enableDivider } from "./divider";
import { part } from "./dom";
import { loadProgram } from "./engine/program";
import { loadCourse } from "./files/course";
import { Folder } from "./files/folder";
import { complain, notify } from "./notice";
import { Playground } from "./playground";

const SAVING = { saved: "Saved", saving: "Saving…", failed: "Not saved" };

async function start(): Promise<void> {
  const program = loadProgram();
  program.then(() => part("waiting").replaceChildren("Running…"), complain);
  enableDivider();
  const course = await loadCourse(location.href).catch((error) => {
    complain(error);
    return new Map();
  });
  const folder = await Folder.open(course);
  watchSaving(folder);
  await new Playground(program, folder).start();
  // Last, so that its downloads do not hold up the first result. It needs HTTPS, or localhost.
  await program;
  await navigator.serviceWorker?.register("service-worker.js").catch(() => {});
}

function watchSaving(folder: Folder): void {
  const label = part("saving");
  folder.onChange(() => {
    // At the first change, ask the browser not to clear the files when it runs short of room.
    if (!label.textContent) void navigator.storage?.persist();
    if (folder.saving === "failed" && label.textContent !== SAVING.failed) {
      notify("This browser's storage is full or forbidden. Download your work before you leave.");
    }
    label.textContent = SAVING[folder.saving];
  });
  addEventListener("beforeunload", (event) => {
    if (folder.saving !== "saved") event.preventDefault();
  });
}

start().catch(complain);
