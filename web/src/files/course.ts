// The lessons and data that the site comes with.

import { type Entry, fetched } from "./entry";

/** A list of the names of the files beside it. The first script greets a new visitor. */
export const COURSE_INDEX = "course/index.json";

interface CourseEntry extends Entry {
  content: { url: string };
}

export async function loadCourse(site: string): Promise<Map<string, CourseEntry>> {
  const index = new URL(COURSE_INDEX, site);
  const names: unknown = await (await fetched(index.href)).json().catch(() => undefined);
  if (!Array.isArray(names) || !names.every((name) => typeof name === "string")) {
    throw new Error(`${COURSE_INDEX} must be a list of file names, such as ["first.mls"].`);
  }
  const entryOf = (name: string): [string, CourseEntry] => {
    const path = name.split("/").map(encodeURIComponent).join("/");
    return [name.normalize(), { origin: "course", content: { url: new URL(path, index).href } }];
  };
  return new Map(names.map(entryOf));
}
