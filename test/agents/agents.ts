/* The four real agents: how each is pointed at a scripted model, and how that model calls its tools. */
import type { Node } from '../support/folders';
import type { Step } from '../support/model-server';

/** One call of a tool. */
export type Call = NonNullable<Step['calls']>[number];

/** What an agent finds in its home folder and in its environment. */
export interface Settings {
  home?: Record<string, Node>;
  env?: Record<string, string>;
}

/** An agent of the table of known agents, as a test sets it up. */
export interface RealAgent {
  name: string;
  /** Turns off its updates and its telemetry. It has no key. */
  signedOut: Settings;
  /** The same, with a made-up key for the model at `origin`. */
  signedIn(origin: string): Settings;
  read(file: string): Call;
  /** Replaces one whole line. */
  edit(file: string, from: string, to: string): Call;
  write(file: string, content: string): Call;
  shell(command: string): Call;
  /** A command that it does not wait for. */
  background(command: string): Call;
  /** What makes it ask about a command: files in the project, one of its modes, or a call other than `shell`. */
  asking: { files?: Record<string, Node>; mode?: string; shell?: (command: string) => Call };
  /** A tool of the MCP server named `greenroom`. */
  mcp(tool: string, args: object): Call;
}

/** No server takes it. */
export const KEY = 'made-up-key-for-a-scripted-model';

const claudeEnv = { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' };

export const claude: RealAgent = {
  name: 'claude',
  signedOut: { env: claudeEnv },
  signedIn: (origin) => ({ env: { ...claudeEnv, ANTHROPIC_BASE_URL: origin, ANTHROPIC_API_KEY: KEY } }),
  read: (file_path) => ({ tool: 'Read', args: { file_path } }),
  edit: (file_path, old_string, new_string) => ({ tool: 'Edit', args: { file_path, old_string, new_string } }),
  write: (file_path, content) => ({ tool: 'Write', args: { file_path, content } }),
  shell: (command) => ({ tool: 'Bash', args: { command } }),
  background: (command) => claude.shell(`${command} >/dev/null 2>&1 &`),
  asking: { files: { '.claude/settings.json': JSON.stringify({ permissions: { ask: ['Bash'] } }) } },
  mcp: (tool, args) => ({ tool: `mcp__greenroom__${tool}`, args }),
};

const codexConfig = `check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
`;

/** Codex gives its model one tool, which runs JavaScript that calls the others. */
function codexCall(tool: string, args: unknown): Call {
  return { tool: 'exec', isCustom: true, args: `text(await tools.${tool}(${JSON.stringify(args)}))` };
}

const codexPatch = (body: string) => codexCall('apply_patch', `*** Begin Patch\n${body}\n*** End Patch`);

export const codex: RealAgent = {
  name: 'codex',
  signedOut: { home: { '.codex/config.toml': codexConfig } },
  signedIn: (origin) => ({
    home: {
      '.codex/config.toml': `${codexConfig}model_provider = "scripted"
model_providers.scripted = { name = "scripted", base_url = "${origin}/v1", env_key = "SCRIPTED_KEY", wire_api = "responses" }
`,
    },
    env: { SCRIPTED_KEY: KEY },
  }),
  read: (file) => codex.shell(`cat ${file}`),
  edit: (file, from, to) => codexPatch(`*** Update File: ${file}\n@@\n-${from}\n+${to}`),
  write: (file, content) => codexPatch(`*** Add File: ${file}\n${content.trimEnd().replace(/^/gm, '+')}`),
  shell: (cmd) => codexCall('exec_command', { cmd, login: false }),
  background: (cmd) => codexCall('exec_command', { cmd, login: false, yield_time_ms: 250 }),
  asking: {
    mode: 'workspace-write',
    shell: (cmd) =>
      codexCall('exec_command', {
        cmd,
        login: false,
        sandbox_permissions: 'require_escalated',
        justification: 'May I?',
      }),
  },
  mcp: (tool, args) => codexCall(`mcp__greenroom__${tool}`, args),
};

function geminiHome(more = {}) {
  const general = { enableAutoUpdate: false, enableAutoUpdateNotification: false };
  return { '.gemini/settings.json': JSON.stringify({ general, privacy: { usageStatisticsEnabled: false }, ...more }) };
}

export const gemini: RealAgent = {
  name: 'gemini',
  signedOut: { home: geminiHome() },
  signedIn: (origin) => ({
    // With no model named, it would ask another one which to use.
    home: geminiHome({
      model: { name: 'gemini-3-pro-preview' },
    }),
    env: { GOOGLE_GEMINI_BASE_URL: origin, GEMINI_API_KEY: KEY },
  }),
  read: (file_path) => ({ tool: 'read_file', args: { file_path } }),
  edit: (file_path, old_string, new_string) => ({
    tool: 'replace',
    args: { file_path, old_string, new_string, instruction: 'Change the line.' },
  }),
  write: (file_path, content) => ({ tool: 'write_file', args: { file_path, content } }),
  shell: (command) => ({ tool: 'run_shell_command', args: { command } }),
  background: (command) => ({ tool: 'run_shell_command', args: { command, is_background: true } }),
  asking: {},
  mcp: (tool, args) => ({ tool: `mcp_greenroom_${tool}`, args }),
};

const opencodeEnv = {
  npm_config_offline: 'true',
  OPENCODE_DISABLE_AUTOUPDATE: '1',
  OPENCODE_DISABLE_MODELS_FETCH: '1',
  OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
  OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
};

function opencodeHome(config: object) {
  return { '.config/opencode/opencode.json': JSON.stringify({ share: 'disabled', ...config }) };
}

export const opencode: RealAgent = {
  name: 'opencode',
  // Left to itself, it would turn to its maker's free models, which need no key.
  signedOut: { home: opencodeHome({ enabled_providers: ['anthropic'] }), env: opencodeEnv },
  signedIn: (origin) => ({
    home: opencodeHome({
      model: 'scripted/scripted',
      enabled_providers: ['scripted'],
      provider: {
        scripted: {
          npm: '@ai-sdk/openai-compatible',
          options: { baseURL: `${origin}/v1`, apiKey: KEY },
          models: { scripted: {} },
        },
      },
    }),
    env: opencodeEnv,
  }),
  read: (filePath) => ({ tool: 'read', args: { filePath } }),
  edit: (filePath, oldString, newString) => ({ tool: 'edit', args: { filePath, oldString, newString } }),
  write: (filePath, content) => ({ tool: 'write', args: { filePath, content } }),
  shell: (command) => ({ tool: 'bash', args: { command, description: 'Run a command' } }),
  background: (command) => opencode.shell(`${command} >/dev/null 2>&1 &`),
  // It would add `$schema` itself, which would be staged.
  asking: {
    files: {
      'opencode.json': JSON.stringify({ $schema: 'https://opencode.ai/config.json', permission: { bash: 'ask' } }),
    },
  },
  mcp: (tool, args) => ({ tool: `greenroom_${tool}`, args }),
};

export const realAgents = [claude, codex, gemini, opencode];
