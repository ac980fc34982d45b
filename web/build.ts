// Builds the site into `dist/`.
//
//   --course FOLDER   the lessons and data to offer, in place of those in `examples/`
//   --draft           an unoptimised module, which takes a fraction of the time to build

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import {
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { brotliCompressSync, constants, gzipSync } from "node:zlib";
import { buildSync } from "esbuild";

const TARGET = "wasm32-unknown-unknown";

const web = path.dirname(fileURLToPath(import.meta.url));
const project = path.dirname(web);
const site = path.join(web, "dist");
const { values: options } = parseArgs({
  options: { course: { type: "string" }, draft: { type: "boolean" } },
});

// First, so that a mistake in `--course` does not show only after the long build.
const course = options.course === undefined ? ownCourse() : courseIn(options.course);
const compiled = compileModules(options.draft ? "web-draft" : "web");

rmSync(site, { recursive: true, force: true });
const assets = {
  module: writeAsset("mls.wasm", readFileSync(path.join(compiled, "mls_engine.wasm"))),
  rasterizer: writeAsset("png.wasm", readFileSync(path.join(compiled, "mls_rasterizer.wasm"))),
  worker: writeAsset("worker.js", bundle("engine/worker.ts")),
  style: writeAsset("style.css", bundle("style/style.css")),
};
const urls = {
  MODULE_URL: assets.module,
  RASTERIZER_URL: assets.rasterizer,
  WORKER_URL: assets.worker,
};
const all = { ...assets, main: writeAsset("main.js", bundle("main.ts", urls)) };
const template = readFileSync(path.join(web, "src/index.html"), "utf8");
write(
  "index.html",
  template.replace(/"\{(\w+)\}"/g, (_, name: keyof typeof all) => `"${all[name]}"`),
);
write("service-worker.js", bundle("service-worker.ts", { ASSETS: Object.values(all) }));
for (const [name, source] of course) cpSync(source, path.join(site, "course", name));
write("course/index.json", `${JSON.stringify([...course.keys()], null, 2)}\n`);
console.log(`Built ${site}`);

/** Each file's name in the course, and where it is now. */
function ownCourse(): Map<string, string> {
  const lessons = courseIn(path.join(project, "examples"));
  const scripts = [...lessons].filter(([name]) => name.endsWith(".mls"));
  return new Map([["welcome.mls", path.join(web, "welcome.mls")], ...scripts]);
}

/** Hidden files stay behind, since all the others will be public. */
function courseIn(given: string): Map<string, string> {
  // npm runs this in `web/`, wherever it was called.
  const folder = path.resolve(process.env.INIT_CWD ?? ".", given);
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    console.error(
      `There is no folder ${folder}. Give --course the folder of your lessons and data.`,
    );
    process.exit(2);
  }
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" })
    .map((name) => name.replaceAll(path.sep, "/"))
    .filter((name) => !/(^|\/)\./.test(name) && statSync(path.join(folder, name)).isFile())
    .sort(new Intl.Collator("en", { numeric: true }).compare);
  return new Map(names.map((name) => [name, path.join(folder, name)]));
}

/** Gives the folder that holds them. */
function compileModules(profile: string): string {
  const targets = process.env.CARGO_TARGET_DIR ?? path.join(project, "target/cross");
  const packages = ["--package", "mls-engine", "--package", "mls-rasterizer"];
  const cargo = ["cargo", "build", "--locked", "--profile", profile, ...packages];
  execFileSync("bash", [path.join(project, "release/cross"), TARGET, ...cargo], {
    cwd: web,
    stdio: "inherit",
  });
  return path.join(targets, TARGET, profile);
}

/** `constants` replace the names that the code declares. */
function bundle(entry: string, constants: Record<string, unknown> = {}): Uint8Array {
  const define = Object.entries(constants).map(([name, value]) => [name, JSON.stringify(value)]);
  const { outputFiles } = buildSync({
    entryPoints: [path.join(web, "src", entry)],
    define: Object.fromEntries(define),
    target: ["chrome111", "firefox119", "safari16.4"],
    bundle: true,
    minify: true,
    write: false,
  });
  return Buffer.concat(outputFiles.map((file) => file.contents));
}

/** Gives its address, which changes with its content. Some servers look for a `.br` or a `.gz`. */
function writeAsset(name: string, content: Uint8Array): string {
  const hash = createHash("sha256").update(content).digest("hex").slice(0, 10);
  const address = `assets/${name.replace(".", `-${hash}.`)}`;
  write(address, content);
  if (!options.draft) {
    const params = { [constants.BROTLI_PARAM_LGWIN]: constants.BROTLI_MAX_WINDOW_BITS };
    write(`${address}.br`, brotliCompressSync(content, { params }));
    write(`${address}.gz`, gzipSync(content, { level: 9 }));
  }
  return address;
}

function write(name: string, content: string | Uint8Array): void {
  const file = path.join(site, name);
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, content);
}
