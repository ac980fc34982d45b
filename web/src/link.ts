// A script, or a lesson's name, in an address's fragment, which a browser sends to no server.

import type { Script } from "./engine/protocol";

export type Linked = { lesson: string } | Script;

const MOST_BYTES = 200_000;
const TOO_LONG = "A link holds at most 200 kB of script.";

export async function linkTo(linked: Linked): Promise<string> {
  const fields =
    "lesson" in linked ? linked : { name: linked.name, script: await pack(linked.text) };
  return new URL(`#${new URLSearchParams(fields)}`, location.href).href;
}

export async function readLink(fragment: string): Promise<Linked | undefined> {
  if (fragment.length > 2 * MOST_BYTES) throw new Error(`${TOO_LONG} Ask for the file instead.`);
  const fields = new URLSearchParams(fragment.slice(1));
  const [lesson, script] = [fields.get("lesson"), fields.get("script")];
  if (script !== null) return { name: fields.get("name") ?? "", text: await unpack(script) };
  return lesson === null ? undefined : { lesson };
}

async function pack(text: string): Promise<string> {
  const plain = new Blob([text]);
  if (plain.size > MOST_BYTES) throw new Error(`${TOO_LONG} Download this one and send the file.`);
  const packed = new Response(plain.stream().pipeThrough(new CompressionStream("deflate")));
  const bytes = new Uint8Array(await packed.arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

async function unpack(packed: string): Promise<string> {
  let size = 0;
  // It counts as it goes, since a short link can unpack to a thousand times its length.
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, stream) {
      size += chunk.length;
      if (size > MOST_BYTES) stream.error();
      else stream.enqueue(chunk);
    },
  });
  try {
    const binary = atob(packed.replaceAll("-", "+").replaceAll("_", "/"));
    const bytes = new Blob([Uint8Array.from(binary, (letter) => letter.charCodeAt(0))]).stream();
    const plain = bytes.pipeThrough(new DecompressionStream("deflate")).pipeThrough(limit);
    return await new Response(plain).text();
  } catch {
    throw new Error(
      size > MOST_BYTES
        ? `${TOO_LONG} Ask for the file instead.`
        : "This link is damaged, perhaps cut short on its way. Ask for it again.",
    );
  }
}
