// Runs the module off the page's thread, and supplies what `engine/src/worker.rs` imports.

import type { Entry } from "../files/entry";
import { bytesOf } from "./blocking-read";
import { withOtherImports } from "./imports";
import type { Ending, FromWorker, Job, Modules, News } from "./protocol";
import { type Resolution, rasterize } from "./rasterizer";

declare const self: DedicatedWorkerGlobalScope;

type Message =
  | News
  | { kind: "answer"; answer: unknown }
  | { kind: "panic"; cause: string }
  | ({ kind: "rasterize" } & Resolution)
  | { kind: "read"; name: string }
  | { kind: "write"; name: string };

interface Exports {
  memory: WebAssembly.Memory;
  serve(requestLength: number): void;
}

/** Calls in a script nest on the browser's own stack, which is small and cannot be measured. */
const CALL_DEPTH = 400;
const NO_REPLY = -1;

const encoder = new TextEncoder();
const decoder = new TextDecoder();
const tell = (message: FromWorker) => self.postMessage(message);

let engine: Exports;
let rasterizerUrl: string;
let files = new Map<string, Entry>();
/** The request or reply that the module is about to collect. */
let waiting: Uint8Array | undefined;
let panic: string | undefined;

self.onmessage = ({ data }: MessageEvent<Modules | Job>) => {
  try {
    if ("module" in data) {
      const { module } = data;
      engine = new WebAssembly.Instance(module, importsOf(module)).exports as unknown as Exports;
      rasterizerUrl = data.rasterizerUrl;
    } else {
      serve(data);
    }
  } catch (error) {
    tell({ kind: "ended", ending: endingOf(error) });
  }
};

function serve(job: Job): void {
  files = job.files;
  const surroundings = {
    files: Object.fromEntries(Array.from(files, ([name, { origin }]) => [name, origin])),
    year: new Date().getUTCFullYear(),
    callDepth: CALL_DEPTH,
  };
  // Rust's texts cannot hold half of a surrogate pair.
  const wellFormed = (_: string, value: unknown) =>
    typeof value === "string" ? value.toWellFormed() : value;
  waiting = encoder.encode(JSON.stringify([job.request, surroundings], wellFormed));
  engine.serve(waiting.length);
}

/** Rust traps without a panic only when an allocation fails. */
function endingOf(error: unknown): Ending {
  if (panic !== undefined) return { kind: "panic", cause: panic };
  const cause = String(error);
  if (/call stack|recursion/i.test(cause)) return { kind: "outOfStack" };
  if (/unreachable|memory|allocation/i.test(cause)) return { kind: "outOfMemory" };
  return { kind: "panic", cause };
}

function importsOf(module: WebAssembly.Module): WebAssembly.Imports {
  const bytesAt = (start: number, length: number) =>
    new Uint8Array(engine.memory.buffer, start, length);
  return withOtherImports(module, {
    worker: {
      post(json: number, jsonLength: number, bytes: number, bytesLength: number): number {
        const message: Message = JSON.parse(decoder.decode(bytesAt(json, jsonLength)));
        waiting = replyTo(message, bytesAt(bytes, bytesLength));
        return waiting?.length ?? NO_REPLY;
      },
      collect(into: number, length: number): void {
        bytesAt(into, length).set(waiting ?? []);
        waiting = undefined;
      },
      seconds: () => performance.now() / 1000,
    },
  });
}

function replyTo(message: Message, attachment: Uint8Array<ArrayBuffer>): Uint8Array | undefined {
  switch (message.kind) {
    case "read": {
      const entry = files.get(message.name);
      return entry && bytesOf(entry.content);
    }
    case "write": {
      const content = new Blob([attachment]);
      files.set(message.name, { origin: "script", content });
      tell({ kind: "written", name: message.name, content });
      return undefined;
    }
    case "rasterize":
      return rasterize(rasterizerUrl, attachment, message);
    case "panic":
      panic = message.cause;
      return undefined;
    default:
      tell(message);
      return undefined;
  }
}
