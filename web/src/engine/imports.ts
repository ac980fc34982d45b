// Some of mls's dependencies import through wasm-bindgen. Of all that, only the date is ever
// called, to stamp a workbook.

export function withOtherImports(
  module: WebAssembly.Module,
  imports: WebAssembly.Imports,
): WebAssembly.Imports {
  for (const { module: source, name } of WebAssembly.Module.imports(module)) {
    const absent = () => {
      throw new Error(`the page does not supply ${name}`);
    };
    imports[source] ??= {};
    imports[source][name] ??= name.startsWith("__wbg_now_") ? Date.now : absent;
  }
  return imports;
}
