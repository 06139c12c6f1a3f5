import * as path from "node:path";
import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

// Headers, and sources that the build compiles as CUDA, open as C++. The server stays silent on the others.
const languages = ["cuda-cpp", "cuda", "cpp", "c"];

let client: LanguageClient | undefined;
let lastChange: Promise<void> = Promise.resolve();

async function start(output: vscode.OutputChannel): Promise<void> {
  const settings = vscode.workspace.getConfiguration("kernlint");
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
  const program = settings.get("path", "kernlint");
  const command = folder !== undefined && program.includes(path.sep) ? path.resolve(folder, program) : program;
  const starting = new LanguageClient(
    "kernlint",
    "kernlint",
    { command, args: ["lsp", ...settings.get<string[]>("arguments", [])], options: { cwd: folder } },
    { documentSelector: languages.map((language) => ({ scheme: "file", language })), outputChannel: output },
  );
  try {
    await starting.start();
    client = starting;
  } catch (error) {
    void vscode.window.showErrorMessage(
      `'${command} lsp' did not start: ${error}. Check the settings kernlint.path and kernlint.arguments.`,
    );
  }
}

async function stop(): Promise<void> {
  const stopping = client;
  client = undefined;
  if (stopping?.isRunning()) await stopping.stop();
}

// One at a time, so that quick changes of the settings cannot leave two servers running.
function inTurn(change: () => Promise<void>): Promise<void> {
  lastChange = lastChange.then(change, change);
  return lastChange;
}

export function activate(context: vscode.ExtensionContext): Promise<void> {
  const output = vscode.window.createOutputChannel("kernlint");
  const restart = () => inTurn(() => stop().finally(() => start(output)));
  context.subscriptions.push(
    output,
    vscode.commands.registerCommand("kernlint.restart", restart),
    vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration("kernlint") && restart()),
  );
  return restart();
}

export function deactivate(): Promise<void> {
  return inTurn(stop);
}
