import * as vscode from 'vscode';
import { z } from 'zod';
import type { RunOptions, Settings } from '../../backend';

/** In the settings editor, a number that is not set shows as 0 or as null. */
const amount = z.number().positive().optional().catch(undefined);

const settingsSchema = z.object({
  contextTokens: amount,
  maxSteps: amount,
  maxTokens: amount,
  maxMinutes: amount,
  verify: z.string().optional().catch(undefined),
  allowedCommands: z.array(z.string()).optional().catch(undefined),
});

/** What the user has set for runs and checks. Those that can run a command have application scope, so no project can set them. */
export function ownRunSettings(): Settings {
  return settingsSchema.parse(vscode.workspace.getConfiguration().get('greenroom'));
}

/** The settings in force, as a run takes them. */
export function limitsOf({
  contextTokens,
  maxSteps,
  maxTokens,
  maxMinutes,
  allowedCommands,
}: Settings): Omit<RunOptions, 'model'> {
  return { contextTokens, allowedCommands, budget: { steps: maxSteps, tokens: maxTokens, minutes: maxMinutes } };
}
