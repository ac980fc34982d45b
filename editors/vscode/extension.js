// Starts `mls lsp`, which does everything but the colours.

const { window, workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = async () => {
  const command = workspace.getConfiguration("mls").get("path");
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "mls" }));
  client = new LanguageClient("mls", "mls", { command, args: ["lsp"] }, { documentSelector });
  try {
    await client.start();
  } catch {
    window.showErrorMessage(`Cannot start "${command} lsp". Install mls, or say where it is in the setting mls.path.`);
  }
};

exports.deactivate = () => (client?.isRunning() ? client.stop() : undefined);
