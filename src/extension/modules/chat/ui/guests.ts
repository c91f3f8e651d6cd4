import * as vscode from 'vscode';
import * as z from 'zod';
import { version } from '../../../../../package.json';
import type { Launch } from '../../../../mcp/main';
import { GreenroomError } from '../../../../shared/errors';
import type { GreenroomApi, StagingSession, ToolDescription } from '../../../api';
import { keepsNothing } from './connection';
import { DisposableOwner } from './disposable-owner';
import { storeSetting } from './settings/user-settings';
import type { EditorWindow } from './window';

const optionsSchema = z.object({ agent: z.string(), title: z.string().optional(), id: z.string().optional() });

/** The API for other extensions. Each call finds the workspace anew, since the window may have opened it again. */
export function extensionApi(window: EditorWindow): GreenroomApi {
  return {
    async openSession(options) {
      const parsed = optionsSchema.safeParse(options);
      if (!parsed.success)
        throw new GreenroomError('invalid', `Can't open a session: ${z.prettifyError(parsed.error)}`);
      const { agent, title, id } = parsed.data;
      const { guests, sessions } = await window.trustedWorkspace();
      const session = id === undefined ? await guests.open(agent, title) : (await sessions.get(id)).id;
      return stagingSession(window, session, agent);
    },

    async tools() {
      const tools = await (await window.workspace()).guests.tools();
      // This does not compile until `ToolInputs`, in api.ts, has the arguments of every tool for guests.
      return tools.map(({ name, description, inputSchema }): ToolDescription => ({ name, description, inputSchema }));
    },
  };
}

function stagingSession(window: EditorWindow, id: string, guest: string): StagingSession {
  return {
    id,
    async call(tool, input) {
      if (typeof tool !== 'string')
        throw new GreenroomError('invalid', "A call needs a tool's name, such as read_file.");
      const { guests } = await window.trustedWorkspace();
      return guests.call(id, { guest, tool, input, allowSecretFiles: window.userSettings.allowSecretFiles });
    },
  };
}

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
    await connection.settled();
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
