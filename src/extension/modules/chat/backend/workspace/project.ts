import type { ConfigMistake } from '../project/config';
import type { EffectiveSettings, Settings } from '../project/settings';
import type { Prompt } from './views';

export type { ConfigMistake } from '../project/config';
export type { EffectiveSettings, SensitiveSettings, SettingOrigin, Settings } from '../project/settings';

/** What a config holds at some key. */
export type ConfigValue = string | number | boolean | readonly ConfigValue[] | { readonly [key: string]: ConfigValue };

/** What `init` did. */
export interface InitOutcome {
  /** The config's absolute location. */
  readonly file: string;
  /** The workspace paths of the new files. Empty if there was a config already. */
  readonly created: readonly string[];
}

/** A prompt template, as a slash command. */
export interface TemplateView {
  /** Without the slash. */
  readonly name: string;
  /** A workspace path. */
  readonly path: string;
  readonly description?: string;
  /** Such as `/review [focus=…] TEXT`. */
  readonly usage: string;
  /** Why it can't be used, if it can't. */
  readonly problem?: string;
}

/**
 * What a team commits under `.greenroom/`. Every call reads the user's files afresh, and never what an agent staged.
 * Of several roots, the first holds the config that is meant, except in `about` and the templates, which span them all.
 */
export interface Project {
  /** Writes a config and an example prompt, unless there is a config. Hosts call it at a person's request alone. */
  init(): Promise<InitOutcome>;
  /** What the config has at a dotted key, such as `settings.maxSteps`; without a key, all of it. */
  get(key?: string): Promise<ConfigValue | undefined>;
  /**
   * Changes one key, or with `undefined` removes it. Text that spells a number, list or object in JSON is taken as
   * that where the key allows it. Hosts call it at a person's request alone.
   */
  set(key: string, value: ConfigValue | undefined): Promise<void>;
  /** The settings in force, given those of the host's user. A blank text or an empty list counts as not given. */
  settings(given?: Settings): Promise<EffectiveSettings>;
  /** Where the config is wrong, for a host to point at after a call was rejected as `misconfigured`. */
  mistake(): Promise<ConfigMistake | undefined>;
  /** Lets the sensitive settings apply. Rejects with `stale` unless they are still those that were shown with `hash`. */
  consent(hash: string): Promise<void>;
  /** Takes the consent back. */
  revoke(): Promise<void>;
  /** What the agent is told about the project. */
  about(): Promise<string | undefined>;
  /** Sorted by name. */
  templates(): Promise<TemplateView[]>;
  /** Renders `/name arguments` if there is a template of that name. Any other prompt comes back as it is. */
  expand(prompt: Prompt): Promise<Prompt>;
}
