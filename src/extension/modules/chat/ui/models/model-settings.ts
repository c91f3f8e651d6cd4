import * as vscode from 'vscode';
import { apiKeyFromEnvironment, type ModelAccess, type ModelChoice } from '../../backend';
import { choiceIn, ownSettings } from '../window/run-settings';

/** A provider at one address: what a key is bound to. */
type Endpoint = Pick<ModelChoice, 'provider' | 'baseUrl'>;

/** The user's choice of model, and their keys. The settings have application scope, so no project can set them. */
export class UserSettings {
  constructor(private readonly secrets: vscode.SecretStorage) {}

  /** Undefined until the settings name both a provider and a model. */
  get choice(): ModelChoice | undefined {
    return choiceIn(ownSettings());
  }

  /** Which likely secrets the agent may read: all of them, or those at these paths. */
  get allowSecretFiles(): true | readonly string[] {
    const settings = vscode.workspace.getConfiguration('greenroom');
    if (settings.get('allowSecretFiles') === true) return true;
    const listed = settings.get('allowedSecretFiles');
    return Array.isArray(listed)
      ? listed.filter((path): path is string => typeof path === 'string' && path !== '')
      : [];
  }

  get askBeforeCommands(): boolean {
    return vscode.workspace.getConfiguration('greenroom').get('askBeforeCommands') === true;
  }

  async choose(choice: ModelChoice): Promise<void> {
    const update = (name: string, value: string | undefined): Thenable<void> =>
      vscode.workspace.getConfiguration('greenroom').update(name, value, vscode.ConfigurationTarget.Global);
    // Settings change one at a time. With no model in between, no run can start on half of a choice.
    await update('model', undefined);
    await update('provider', choice.provider);
    await update('baseUrl', choice.baseUrl);
    await update('model', choice.model);
  }

  async access(choice: ModelChoice): Promise<ModelAccess> {
    return { ...choice, apiKey: await this.keyFor(choice) };
  }

  /** The key that was entered for `endpoint`, or else the environment's. */
  async keyFor(endpoint: Endpoint): Promise<string | undefined> {
    return (await this.storedKey(endpoint)) ?? apiKeyFromEnvironment(endpoint.provider, process.env);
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

function secretName({ provider, baseUrl = '' }: Endpoint): string {
  return `key ${provider} ${baseUrl.replace(/\/+$/, '')}`;
}
