// Starts `julienne lsp`, and shows its views as read-only documents.

const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

const VIEW_SCHEME = "julienne-view";
const VIEWS = ["source", "typed", "optimized", "macro", "invalidations"];

const texts = new Map();
const changed = new vscode.EventEmitter();
let client;

async function show(params) {
  try {
    const uri = vscode.Uri.from({ scheme: VIEW_SCHEME, path: `/${params.view}.jl` });
    texts.set(uri.path, await client.sendRequest("julienne/view", params));
    changed.fire(uri);
    await vscode.window.showTextDocument(uri, { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true });
  } catch (error) {
    vscode.window.showWarningMessage(`Julienne: ${error.message}`);
  }
}

function showAtCursor(view, editor) {
  const at = client.code2ProtocolConverter.asTextDocumentPositionParams(editor.document, editor.selection.active);
  return show({ view, ...at });
}

async function start() {
  const settings = vscode.workspace.getConfiguration("julienne");
  client = new LanguageClient(
    "julienne",
    "Julienne",
    { command: settings.get("path") || "julienne", args: ["lsp"] },
    {
      documentSelector: ["file", "untitled"].map((scheme) => ({ scheme, language: "julia" })),
      initializationOptions: settings,
      synchronize: { configurationSection: "julienne" },
      middleware: {
        executeCommand: (command, args, next) => (command === "julienne.show" ? show(args[0]) : next(command, args)),
      },
    },
  );
  await client.start();
}

async function stop() {
  if (client?.isRunning()) await client.stop();
}

exports.activate = (context) => {
  context.subscriptions.push(
    vscode.workspace.registerTextDocumentContentProvider(VIEW_SCHEME, {
      onDidChange: changed.event,
      provideTextDocumentContent: (uri) => texts.get(uri.path),
    }),
    vscode.commands.registerCommand("julienne.restart", () => stop().then(start)),
    ...VIEWS.map((view) =>
      vscode.commands.registerTextEditorCommand(`julienne.view.${view}`, (editor) => showAtCursor(view, editor)),
    ),
  );
  return start();
};

exports.deactivate = stop;
