// A module cannot wait for a promise, so these are the blocking ways, which only workers have.

import type { Content } from "../files/entry";

export function bytesOf(content: Content): Uint8Array<ArrayBuffer> | undefined {
  if (typeof content === "string") return new TextEncoder().encode(content);
  try {
    if (content instanceof Blob) {
      return new Uint8Array(new FileReaderSync().readAsArrayBuffer(content));
    }
    const request = new XMLHttpRequest();
    request.open("GET", content.url, false);
    request.responseType = "arraybuffer";
    request.send();
    return request.status === 200 ? new Uint8Array(request.response) : undefined;
  } catch {
    return undefined;
  }
}
