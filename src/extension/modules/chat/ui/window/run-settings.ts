import * as vscode from 'vscode';
import * as z from 'zod';
import { httpProviders, type ModelChoice, type Settings } from '../../backend';

/** In the settings editor, a number that is not set shows as 0 or as null. */
const amount = z.number().positive().optional().catch(undefined);
const text = z.string().trim().min(1).optional().catch(undefined);

const settingsSchema = z.object({
  provider: z
    .enum([...httpProviders, 'editor'])
    .optional()
    .catch(undefined),
  model: text,
  baseUrl: text,
  contextTokens: amount,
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
