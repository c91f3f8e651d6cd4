/* Which settings are in force, given the user's, the project's and the user's consent. */
import { hashOf } from '../events/blob';
import type { Effort, ModelChoice } from '../events/messages';

/** The settings that both a user and a project can give. */
export interface Settings {
  /** The name of the agent for new sessions. */
  readonly agent?: string;
  /** Command lines by agent's name. Only a project gives them here; a user's own are kept in the home folder. */
  readonly agents?: Readonly<Record<string, string>>;
  readonly provider?: ModelChoice['provider'];
  readonly model?: string;
  readonly baseUrl?: string;
  readonly effort?: Effort;
  readonly contextTokens?: number;
  readonly silenceSeconds?: number;
  readonly maxSteps?: number;
  readonly maxTokens?: number;
  readonly maxMinutes?: number;
  readonly maxWorkers?: number;
  readonly verify?: string;
  /** Only a user can say `all`. */
  readonly allowedCommands?: 'all' | readonly string[];
}

/** A config's settings that decide where the key and the code go, or what runs. Consent covers them all at once. */
export interface SensitiveSettings {
  /** Show all of these before asking. */
  readonly values: Settings;
  readonly hash: string;
  readonly consented: boolean;
}

/** The settings in force. */
export interface EffectiveSettings {
  readonly values: Settings;
  /** The project's settings that would apply with consent. While it is empty, there is no need to ask. */
  readonly withheld: readonly (keyof Settings)[];
  /** Absent if the config has none. */
  readonly sensitive?: SensitiveSettings;
}

type Key = keyof Settings;

const sensitiveKeys: readonly Key[] = ['provider', 'model', 'baseUrl', 'verify', 'allowedCommands', 'agent', 'agents'];
const harmlessKeys: readonly Key[] = [
  'effort',
  'contextTokens',
  'silenceSeconds',
  'maxSteps',
  'maxTokens',
  'maxMinutes',
  'maxWorkers',
];
const allKeys = [...sensitiveKeys, ...harmlessKeys];

/** The settings of a config that need consent, and their hash; undefined if there are none. */
export function sensitiveIn(project: Settings = {}): Omit<SensitiveSettings, 'consented'> | undefined {
  const values = pick(project, sensitiveKeys);
  if (keysOf(values).length === 0) return undefined;
  return { values, hash: hashOf(JSON.stringify(values)) };
}

/** The user's own settings come first, then the project's, then the defaults. */
export function resolveSettings(
  layers: Readonly<Record<'user' | 'project' | 'default', Settings>>,
  consentedHash: string | undefined,
): EffectiveSettings {
  const sensitive = sensitiveIn(layers.project);
  const consented = sensitive?.hash === consentedHash;
  const user = pick(layers.user, allKeys);
  const offered = compatibleWith(user, pick(layers.project, allKeys));
  const project = consented ? offered : pick(offered, harmlessKeys);

  return {
    values: { ...layers.default, ...project, ...user },
    withheld: keysOf(offered).filter((key) => !(key in project) && !(key in user)),
    ...(sensitive && { sensitive: { ...sensitive, consented } }),
  };
}

/**
 * The project's settings, without those that clash with the user's server. A provider and an address must come from
 * the same side, or a project could redirect the user's key. A model and its context window that were chosen for the
 * project's server do not apply on another.
 */
function compatibleWith(user: Settings, project: Settings): Settings {
  const [own, theirs] = [serverOf(user), serverOf(project)];
  if (!own) return { ...project, ...theirs };
  const isSame = !theirs || (own.provider === theirs.provider && own.baseUrl === theirs.baseUrl);
  const dropped: Key[] = isSame ? ['provider', 'baseUrl'] : ['provider', 'baseUrl', 'model', 'contextTokens'];
  return pick(
    project,
    allKeys.filter((key) => !dropped.includes(key)),
  );
}

function serverOf({ provider, baseUrl }: Settings): Settings | undefined {
  if (baseUrl !== undefined) return { provider: provider ?? 'openai-compatible', baseUrl };
  return provider && { provider };
}

/** Those of `keys` that have a value, in that order. */
function pick(settings: Settings, keys: readonly Key[]): Settings {
  const isGiven = (key: Key): boolean => {
    const value = settings[key] ?? '';
    return typeof value === 'object' ? Object.keys(value).length > 0 : String(value).trim() !== '';
  };
  return Object.fromEntries(keys.filter(isGiven).map((key) => [key, settings[key]]));
}

function keysOf(settings: Settings): Key[] {
  return allKeys.filter((key) => key in settings);
}
