// Runs scripts and the prompt's inputs in turn, with the status line and the Stop button.

import { batched, element, part, rendered } from "./dom";
import { Ended, type Engine } from "./engine/engine";
import type { Answer, Ending, News, Question } from "./engine/protocol";

const MILLISECONDS_BETWEEN_DRAWINGS = 250;
const KEPT =
  "Your script, your files and the results so far are kept. The variables are gone: run the script to make them again.";

/** Where a run's results go while it lasts. */
export type Output = (results: HTMLElement) => void;

export class Runner {
  readonly #stop = part<HTMLButtonElement>("stop");
  readonly #status = part("status");
  readonly #progress = part<HTMLProgressElement>("progress");
  #unfinished = 0;

  constructor(private readonly engine: Engine) {
    this.#stop.onclick = () => this.stop();
  }

  get isRunning(): boolean {
    return this.#unfinished > 0;
  }

  stop(): void {
    if (this.isRunning) this.engine.end({ kind: "stopped" });
  }

  /** Gives nothing if the run was cut short, which `output` is then told. */
  async run<K extends "run" | "enter">(
    kind: K,
    question: Question<K>,
    output: Output,
  ): Promise<Answer<K> | undefined> {
    const undrawn: string[] = [];
    const draw = () => {
      if (undrawn.length > 0) output(rendered("mls", undrawn.splice(0).join("")));
    };
    const drawSoon = batched(MILLISECONDS_BETWEEN_DRAWINGS, draw);
    const hear = (news: News) => {
      if (news.kind === "shown") {
        undrawn.push(news.html);
        drawSoon();
      } else if (news.kind === "progress") {
        this.#tell([news.label, news.figure].filter(Boolean).join(" · "), news.fraction);
      } else {
        this.#tell("Running…");
      }
    };

    const began = performance.now();
    this.#count(+1, "Running…");
    try {
      const answer = await this.engine.ask(kind, question, hear);
      // A script's page has all its results.
      if (kind === "run") undrawn.length = 0;
      draw();
      this.#count(-1, `Ran in ${((performance.now() - began) / 1000).toFixed(2)} s`);
      return answer;
    } catch (error) {
      this.#count(-1, "Stopped");
      if (!(error instanceof Ended)) throw error;
      draw();
      const lines = explanation(error.ending).map((line) => element("p", {}, line));
      output(element("div", { className: "error", role: "alert" }, ...lines));
      return undefined;
    }
  }

  #count(change: number, status: string): void {
    this.#unfinished += change;
    this.#stop.disabled = this.#progress.hidden = !this.isRunning;
    this.#tell(this.isRunning ? "Running…" : status);
  }

  #tell(status: string, fraction?: number): void {
    this.#status.textContent = status;
    if (fraction === undefined) this.#progress.removeAttribute("value");
    else this.#progress.value = fraction;
  }
}

function explanation(ending: Ending): string[] {
  switch (ending.kind) {
    case "stopped":
      return ["You stopped the run.", KEPT];
    case "outOfMemory":
      return [
        "The run used up the memory that this page may have, 2 GB at most.",
        "Work on a part of the data at a time, or use the installed mls.",
        KEPT,
      ];
    case "outOfStack":
      return [
        "Calls or values were nested too deeply for this browser.",
        "Use a loop in place of the recursion, or use the installed mls.",
        KEPT,
      ];
    case "panic":
      return [
        `mls failed: ${ending.cause}`,
        "Unless it was reading a damaged file, this is a bug in mls. Please report it, with the script.",
        KEPT,
      ];
    case "unavailable":
      return [
        `mls could not start: ${ending.cause}`,
        "Reload the page. If that does not help, try a newer browser.",
      ];
  }
}
