// The module and the worker's script, fetched once for every worker that the page will start.

import { fetched } from "../files/entry";
import type { Modules } from "./protocol";

/** The build fills these in. */
declare const MODULE_URL: string;
declare const RASTERIZER_URL: string;
declare const WORKER_URL: string;

export interface Program extends Modules {
  workerUrl: string;
}

export async function loadProgram(): Promise<Program> {
  const [module, workerUrl] = await Promise.all([compile(), localWorkerUrl()]);
  return { module, workerUrl, rasterizerUrl: new URL(RASTERIZER_URL, location.href).href };
}

async function compile(): Promise<WebAssembly.Module> {
  const response = await fetched(MODULE_URL);
  // Not every file host knows the media type, without which a browser refuses to stream.
  return response.headers.get("Content-Type") === "application/wasm"
    ? WebAssembly.compileStreaming(response)
    : WebAssembly.compile(await response.arrayBuffer());
}

/** A worker is held to the page's content security policy only if it starts from a blob. */
async function localWorkerUrl(): Promise<string> {
  const script = await (await fetched(WORKER_URL)).text();
  return URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
}
