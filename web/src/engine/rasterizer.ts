// Makes PNG files, with a module of its own that is fetched when a script first saves one.
// The other end is `rasterizer/src/lib.rs`.

import { bytesOf } from "./blocking-read";
import { withOtherImports } from "./imports";

interface Exports {
  memory: WebAssembly.Memory;
  buffer(length: number): number;
  rasterize(zoom: number, mostPixels: number): number;
}

export interface Resolution {
  zoom: number;
  mostPixels: number;
}

let module: WebAssembly.Module | undefined;

/** Gives nothing if the module cannot be fetched. */
export function rasterize(
  url: string,
  svg: Uint8Array,
  { zoom, mostPixels }: Resolution,
): Uint8Array | undefined {
  if (!module) {
    const code = bytesOf({ url });
    if (!code) return undefined;
    module = new WebAssembly.Module(code);
  }
  // An instance for each picture, since one never gives its memory back.
  const { exports } = new WebAssembly.Instance(module, withOtherImports(module, {}));
  const rasterizer = exports as unknown as Exports;
  const buffer = (length: number) => {
    const start = rasterizer.buffer(length);
    return new Uint8Array(rasterizer.memory.buffer, start, length);
  };
  buffer(svg.length).set(svg);
  return buffer(rasterizer.rasterize(zoom, mostPixels));
}
