import * as vscode from 'vscode';
import { version } from '../../../../../../package.json';
import type { Launch } from '../../../../../mcp/main';
import { DisposableOwner } from '../owner';
import { keepsNothing, storeSetting } from '../stores/store-setting';
import type { EditorWindow } from '../window/editor-window';

const secretSettings = ['greenroom.allowSecretFiles', 'greenroom.allowedSecretFiles'];

/** Offers Greenroom's MCP server to the editor's own agents, on this window's workspace and store. */
export class McpProvider extends DisposableOwner implements vscode.McpServerDefinitionProvider {
  private readonly changed = this.own(new vscode.EventEmitter<void>());
  readonly onDidChangeMcpServerDefinitions = this.changed.event;

  constructor(private readonly window: EditorWindow) {
    super();
    this.own(window.connection.onDidChange(() => this.changed.fire()));
    this.own(
      vscode.workspace.onDidChangeConfiguration(
        (event) => secretSettings.some((name) => event.affectsConfiguration(name)) && this.changed.fire(),
      ),
    );
    this.own(vscode.lm.registerMcpServerDefinitionProvider('greenroom', this));
  }

  async provideMcpServerDefinitions(): Promise<vscode.McpStdioServerDefinition[]> {
    const { connection, extensionUri, userSettings: models } = this.window;
    await connection.settled;
    const { state, query } = connection;
    // The server is a process of its own, so what it staged in memory could never be reviewed.
    if (!query || state.kind !== 'open' || !state.trusted || keepsNothing(state)) return [];
    const launch: Launch = { query, allowSecretFiles: models.allowSecretFiles };
    const script = vscode.Uri.joinPath(extensionUri, 'dist', 'mcp.js').fsPath;
    const store = storeSetting();
    const env = { ELECTRON_RUN_AS_NODE: '1', ...(store !== undefined && { GREENROOM_STORE: store }) };
    // A new version tells the editor that a running server is out of date, as it is once the store has changed.
    const edition = `${version} ${state.info.store}`;
    const args = [script, JSON.stringify(launch)];
    return [new vscode.McpStdioServerDefinition('Greenroom', process.execPath, args, env, edition)];
  }
}
