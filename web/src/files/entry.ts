// A file as the page holds it.

/** A course's file stays on its server until it is needed. */
export type Content = string | Blob | { url: string };

export interface Entry {
  /** Who put it there. */
  origin: "visitor" | "course" | "script";
  content: Content;
}

export const isScript = (name: string): boolean => name.endsWith(".mls");

export async function blobOf(content: Content): Promise<Blob> {
  if (typeof content === "string") return new Blob([content]);
  return content instanceof Blob ? content : (await fetched(content.url)).blob();
}

export async function textOf(content: Content): Promise<string> {
  return typeof content === "string" ? content : (await blobOf(content)).text();
}

export async function fetched(url: string): Promise<Response> {
  const response = await fetch(url).catch(() => undefined);
  if (response?.ok) return response;
  const cause = response ? `the server answered ${response.status}` : "there is no connection";
  throw new Error(`Cannot load ${url}: ${cause}.`);
}
