import * as vscode from 'vscode';
import { z } from 'zod';
import { apiKeyFromEnvironment, httpProviders, type ModelAccess, type ModelChoice } from '../../backend';

const settingsSchema = z.object({
  provider: z.enum([...httpProviders, 'editor']),
  model: z.string().trim().min(1),
  baseUrl: z.string().trim(),
});

/** A provider at one address: what a key is bound to. */
export type Endpoint = Pick<ModelChoice, 'provider' | 'baseUrl'>;

/** The user's choice of model, and their keys. The settings have application scope, so no project can set them. */
export class ModelSettings {
  constructor(private readonly secrets: vscode.SecretStorage) {}

  /** Undefined until the settings name both a provider and a model. */
  get choice(): ModelChoice | undefined {
    const { data } = settingsSchema.safeParse(vscode.workspace.getConfiguration().get('greenroom'));
    if (!data) return undefined;
    const { baseUrl, ...choice } = data;
    return baseUrl && choice.provider !== 'editor' ? { ...choice, baseUrl } : choice;
  }

  get allowSecretFiles(): boolean {
    return vscode.workspace.getConfiguration('greenroom').get('allowSecretFiles') === true;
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

  /** `choice` with the key that was entered for its endpoint, or else the environment's. */
  async access(choice: ModelChoice): Promise<ModelAccess> {
    return { ...choice, apiKey: (await this.storedKey(choice)) ?? apiKeyFromEnvironment(choice.provider, process.env) };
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
