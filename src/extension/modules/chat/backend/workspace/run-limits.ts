import type { Settings } from '../project/settings';
import type { RunOptions } from './workspace';

/** The settings in force, as a run takes them. */
export function limitsOf(settings: Settings): Omit<RunOptions, 'model' | 'allowSecretFiles'> {
  const { contextTokens, maxSteps, maxTokens, maxMinutes, maxWorkers, allowedCommands, verify } = settings;
  return {
    contextTokens,
    allowedCommands,
    verify,
    tasks: maxWorkers === undefined ? {} : { workers: maxWorkers },
    budget: { steps: maxSteps, tokens: maxTokens, minutes: maxMinutes },
  };
}
