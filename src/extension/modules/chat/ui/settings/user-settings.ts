import os from 'node:os';
import path from 'node:path';
import * as vscode from 'vscode';
import * as z from 'zod';
import {
  apiKeyFromEnvironment,
  efforts,
  httpProviders,
  type ModelAccess,
  type ModelChoice,
  type Settings,
} from '../../backend';

/** A provider at one address: what a key is bound to. */
type Endpoint = Pick<ModelChoice, 'provider' | 'baseUrl'>;

/** The user's own settings and keys. The settings have application scope, so no project can set them. */
export class UserSettings {
  constructor(private readonly secrets: vscode.SecretStorage) {}

  /** Undefined until the settings name both a provider and a model. */
  get choice(): ModelChoice | undefined {
    return choiceIn(ownSettings());
  }

  /** Which likely secrets the agent may read: all of them, or those at these paths. */
  get allowSecretFiles(): true | readonly string[] {
    const settings = vscode.workspace.getConfiguration('greenroom');
    return settings.get('allowSecretFiles') === true || listSetting('allowedSecretFiles');
  }

  /** The tools that need no approval. */
  get allowedTools(): readonly string[] {
    return listSetting('allowedTools');
  }

  /** More MCP configs. One that is not absolute counts from the user's home folder, so that no project can supply it. */
  get mcpConfigs(): readonly string[] {
    return listSetting('mcpConfigFiles').map((file) => path.resolve(os.homedir(), file.replace(/^~[/\\]/, '')));
  }

  get askBeforeCommands(): boolean {
    return vscode.workspace.getConfiguration('greenroom').get('askBeforeCommands') === true;
  }

  /** The context window in the settings, unless it was set for another model than `choice`. */
  contextTokensFor({ provider, model, baseUrl }: ModelChoice): number | undefined {
    const current = this.choice;
    const isSame = current?.provider === provider && current.model === model && current.baseUrl === baseUrl;
    return current === undefined || isSame ? ownSettings().contextTokens : undefined;
  }

  /** Without `contextTokens`, the window is what is known of the model. */
  async choose(choice: ModelChoice, contextTokens: number | undefined): Promise<void> {
    const update = (name: string, value: string | number | undefined): Thenable<void> =>
      vscode.workspace.getConfiguration('greenroom').update(name, value, vscode.ConfigurationTarget.Global);
    // Settings change one at a time. With no model in between, no run can start on half of a choice.
    await update('model', undefined);
    await update('provider', choice.provider);
    await update('baseUrl', choice.baseUrl);
    await update('contextTokens', contextTokens);
    await update('model', choice.model);
  }

  /** Sets the agent of new sessions. */
  async chooseAgent(name: string | undefined): Promise<void> {
    await vscode.workspace.getConfiguration('greenroom').update('agent', name, vscode.ConfigurationTarget.Global);
  }

  async access(choice: ModelChoice): Promise<ModelAccess> {
    return { ...choice, apiKey: await this.keyFor(choice) };
  }

  /** The key that was entered for `endpoint`, or else the environment's. */
  async keyFor(endpoint: Endpoint): Promise<string | undefined> {
    return (await this.storedKey(endpoint)) ?? apiKeyFromEnvironment(endpoint, process.env);
  }

  async storedKey(endpoint: Endpoint): Promise<string | undefined> {
    return this.secrets.get(secretName(endpoint));
  }

  async storeKey(endpoint: Endpoint, key: string): Promise<void> {
    await this.secrets.store(secretName(endpoint), key);
  }

  async forgetKey(endpoint: Endpoint): Promise<void> {
    await this.secrets.delete(secretName(endpoint));
  }
}

function listSetting(name: string): string[] {
  const listed = vscode.workspace.getConfiguration('greenroom').get(name);
  return Array.isArray(listed) ? listed.filter((item): item is string => typeof item === 'string' && item !== '') : [];
}

function secretName({ provider, baseUrl = '' }: Endpoint): string {
  return `key ${provider} ${baseUrl.replace(/\/+$/, '')}`;
}

/** In the settings editor, a number that is not set shows as 0 or as null. */
const amount = z.number().positive().optional().catch(undefined);
const text = z.string().trim().min(1).optional().catch(undefined);

const settingsSchema = z.object({
  agent: text,
  provider: z
    .enum([...httpProviders, 'editor'])
    .optional()
    .catch(undefined),
  model: text,
  baseUrl: text,
  effort: z.enum(efforts).optional().catch(undefined),
  contextTokens: amount,
  silenceSeconds: amount,
  maxSteps: amount,
  maxTokens: amount,
  maxMinutes: amount,
  maxWorkers: z.int().positive().optional().catch(undefined),
  verify: text,
  allowedCommands: z.array(z.string()).optional().catch(undefined),
});

/**
 * What the user has set: the manifest's defaults are all empty, so none of them overrides a project's config. They
 * have application scope, so no project can pass them off as the user's.
 */
export function ownSettings(): Settings {
  return settingsSchema.parse(vscode.workspace.getConfiguration().get('greenroom'));
}

/** Undefined until the settings name both a provider and a model. */
export function choiceIn({ provider, model, baseUrl }: Settings): ModelChoice | undefined {
  if (provider === undefined || model === undefined) return undefined;
  return baseUrl !== undefined && provider !== 'editor' ? { provider, model, baseUrl } : { provider, model };
}

/** The setting that names one store for all of the user's workspaces. */
export const storeSettingName = 'greenroom.store';

/** Undefined if it is empty. It has application scope, so no project can send its history elsewhere. */
export function storeSetting(): string | undefined {
  const value = vscode.workspace.getConfiguration().get(storeSettingName);
  return typeof value === 'string' && value.trim() !== '' ? value : undefined;
}
