// One instance of mls in a worker. When the worker ends, the next request starts another.

import type { Folder } from "../files/folder";
import type { Program } from "./program";
import type { Answer, Ending, FromWorker, Job, Kind, News, Question } from "./protocol";

/** Rejects the requests that a worker leaves unanswered. */
export class Ended extends Error {
  constructor(readonly ending: Ending) {
    super(ending.kind);
  }
}

interface Pending {
  request: Job["request"];
  hear: ((news: News) => void) | undefined;
  resolve(answer: unknown): void;
  reject(error: Ended): void;
}

export class Engine {
  /** The worker has the first. */
  #queue: Pending[] = [];
  #worker: Promise<Worker> | undefined;

  constructor(
    private readonly program: Promise<Program>,
    private readonly folder: Folder,
  ) {}

  ask<K extends Kind>(
    kind: K,
    question: Question<K>,
    hear?: (news: News) => void,
  ): Promise<Answer<K>> {
    return new Promise((resolve, reject) => {
      this.#queue.push({ request: { ...question, kind }, hear, resolve, reject });
      if (this.#queue.length === 1) this.#sendFirst();
    });
  }

  end(ending: Ending): void {
    this.#worker?.then(
      (worker) => worker.terminate(),
      () => {},
    );
    this.#worker = undefined;
    for (const { reject } of this.#queue.splice(0)) reject(new Ended(ending));
  }

  #sendFirst(): void {
    const request = this.#queue[0]?.request;
    if (!request) return;
    this.#worker ??= this.#start();
    this.#worker.then(
      (worker) => worker.postMessage({ request, files: this.folder.entries() } satisfies Job),
      (error) => this.end({ kind: "unavailable", cause: String(error) }),
    );
  }

  async #start(): Promise<Worker> {
    const { workerUrl, ...modules } = await this.program;
    const worker = new Worker(workerUrl);
    worker.onmessage = ({ data }: MessageEvent<FromWorker>) => this.#receive(data);
    worker.onerror = ({ message }) => this.end({ kind: "unavailable", cause: message });
    worker.postMessage(modules);
    return worker;
  }

  #receive(message: FromWorker): void {
    switch (message.kind) {
      case "answer":
        this.#queue.shift()?.resolve(message.answer);
        this.#sendFirst();
        break;
      case "written":
        this.folder.put(message.name, { origin: "script", content: message.content });
        break;
      case "ended":
        this.end(message.ending);
        break;
      default:
        this.#queue[0]?.hear?.(message);
    }
  }
}
