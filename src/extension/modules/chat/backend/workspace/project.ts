/* The use cases on what a team commits under `.greenroom/`: the config and the prompt templates. */
import { randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { GreenroomError, hasCode, messageOf, systemCode, unlessFails } from '../../../../../shared/errors';
import type { WorkspaceRoot } from '../events/files';
import { initialState } from '../events/session-state';
import {
  changeConfig,
  CONFIG_PATH,
  describeProject,
  findConfigMistake,
  pathOfKey,
  readConfig,
  readConfigFile,
  type ConfigDocument,
  type ConfigMistake,
} from '../project/config';
import { resolveSettings, sensitiveIn, type EffectiveSettings, type Settings } from '../project/settings';
import { examplePrompt, starterConfig } from '../project/starter';
import { parseTemplate, PROMPTS_PATH, renderTemplate, usageOf, type Template } from '../project/template';
import { listFolder } from '../registry/files';
import { StoredList } from '../storage/permissions';
import { withLease } from '../storage/state-store';
import { syncFolder } from '../system/files';
import { childOf, foldName, isGitName, Roots } from '../vfs/paths';
import { VirtualFs } from '../vfs/virtual-fs';
import type { Services } from './services';
import type { Attachment, Prompt } from './views';

export type { ConfigMistake } from '../project/config';
export type { EffectiveSettings, SensitiveSettings, Settings } from '../project/settings';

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
  /** Such as `/critique [focus=…] TEXT`. */
  readonly usage: string;
  /** Why it can't be used, if it can't. */
  readonly problem?: string;
}

const LEASE = { name: 'project-config', waitMs: 10_000, busy: "The project's config is being changed. Try again." };
const SLASH_COMMAND = /^\s*\/([^\s/]+)(\s.*)?$/s;
const TEMPLATE_FILE = /^([^.].*)\.md$/i;

/**
 * What a team commits under `.greenroom/`. Every call reads the user's files afresh, and never what an agent staged.
 * With several roots, the first one's config is used. `about` and the templates cover all roots.
 */
export class Project {
  /** Holds only the last hash consented to, so that a commit cannot bring back settings that a person has removed. */
  private readonly consents: StoredList;

  constructor(private readonly services: Services) {
    this.consents = new StoredList(services.local, 'project-consent');
  }

  /** Writes a config and an example prompt, unless there is a config. Hosts call it at a person's request alone. */
  init(): Promise<InitOutcome> {
    return this.exclusively(async () => {
      const { name, folder } = this.root();
      const file = join(folder, CONFIG_PATH);
      if (await nameExists(file)) return { file, created: [] };
      const files = new Map([[CONFIG_PATH, await starterConfig(folder)]]);
      if (!(await nameExists(join(folder, PROMPTS_PATH)))) {
        files.set(`${PROMPTS_PATH}/${examplePrompt.name}.md`, examplePrompt.text);
      }
      for (const [path, text] of files) await writeProjectFile(folder, path, Buffer.from(text));
      return { file, created: [...files.keys()].map((path) => childOf(name, path)) };
    });
  }

  /** What the config has at a dotted key, such as `settings.maxSteps`; without a key, all of it. */
  async get(key?: string): Promise<ConfigValue | undefined> {
    const path = key === undefined ? [] : pathOfKey(key);
    return path.reduce(valueIn, await readConfig(this.root().folder));
  }

  /**
   * Changes one key, or with `undefined` removes it. Text that spells a number, list or object in JSON is taken as
   * that where the key allows it. Hosts call it at a person's request alone.
   */
  set(key: string, value: ConfigValue | undefined): Promise<void> {
    return this.exclusively(async () => {
      const { folder } = this.root();
      const before = await readConfigFile(folder);
      const { config, bytes } = changeConfig(before, key, value);
      if (Buffer.compare(bytes, before.bytes ?? Buffer.alloc(0)) !== 0)
        await writeProjectFile(folder, CONFIG_PATH, bytes);

      // Typing a value consents to that value. The other sensitive ones must have had consent already.
      const others = sensitiveIn({ ...config.settings, [key.replace(/^settings\./, '')]: undefined });
      const [consented] = await this.consents.read();
      const hash = sensitiveIn(config.settings)?.hash;
      const hasConsent = !others || (consented !== undefined && consented === hashIn(before));
      if (hasConsent && hash !== consented) await this.consents.update(() => (hash ? [hash] : []));
    });
  }

  /** The settings in force, given those of the host's user. A blank text or an empty list counts as not given. */
  async settings(given: Settings = {}): Promise<EffectiveSettings> {
    const { settings: project = {} } = await readConfig(this.root().folder);
    const consented = sensitiveIn(project) && (await this.consentedHash());
    return resolveSettings({ user: given, project, default: {} }, consented);
  }

  /** Where the config is wrong, for a host to point at after a call was rejected as `misconfigured`. */
  async mistake(): Promise<ConfigMistake | undefined> {
    const [first] = this.services.location.roots;
    return first && findConfigMistake(first.folder);
  }

  /** Lets the sensitive settings apply. Rejects with `stale` unless they are still those that were shown with `hash`. */
  consent(hash: string): Promise<void> {
    return this.exclusively(async () => {
      const document = await readConfigFile(this.root().folder);
      if (sensitiveIn(document.config().settings)?.hash !== hash) {
        throw new GreenroomError(
          'stale',
          `The settings in ${document.file} have changed since you saw them. Look at them again.`,
        );
      }
      await this.consents.update(() => [hash]);
    });
  }

  /** Takes the consent back. */
  revoke(): Promise<void> {
    return this.exclusively(() => this.consents.update(() => []));
  }

  /** What the agent is told about the project. */
  async about(): Promise<string | undefined> {
    const texts = await Promise.all(
      this.services.location.roots.map(async ({ name, folder }) =>
        describeProject(childOf(name, CONFIG_PATH), await readConfig(folder)),
      ),
    );
    return texts.filter(Boolean).join('\n\n') || undefined;
  }

  /** Sorted by name. */
  async templates(): Promise<TemplateView[]> {
    const views = [];
    for (const [file] of (await this.templateFiles()).values()) views.push(await templateView(this.services, file));
    return views.sort((a, b) => a.name.localeCompare(b.name));
  }

  /** Renders `/name arguments` if there is a template of that name. Any other prompt comes back as it is. */
  async expand(prompt: Prompt): Promise<Prompt> {
    const [, name, typed = ''] = SLASH_COMMAND.exec(prompt.text) ?? [];
    const file = name && (await this.templateFiles()).get(foldName(name))?.[0];
    if (!file) return prompt;
    const template = await readTemplate(this.services, file);
    return { ...prompt, text: renderTemplate(template, typed, contextOf(prompt.attachments ?? [])) };
  }

  private templateFiles(): Promise<Map<string, Namesakes>> {
    return findNamedFiles(this.services, PROMPTS_PATH, TEMPLATE_FILE);
  }

  /** A read-only workspace is refused the lease, so no consent counts in it. */
  private async consentedHash(): Promise<string | undefined> {
    const reading = this.exclusively(() => this.consents.read());
    return (await unlessFails(reading, 'refused'))?.[0];
  }

  private exclusively<Result>(work: () => Promise<Result>): Promise<Result> {
    return withLease(this.services.local, LEASE, work);
  }

  private root(): WorkspaceRoot {
    const [first] = this.services.location.roots;
    if (first) return first;
    throw new GreenroomError('not-found', 'This workspace has no folder to keep a config in. Open one.');
  }
}

function valueIn(parent: ConfigValue | undefined, name: string): ConfigValue | undefined {
  return typeof parent === 'object' ? new Map<string, ConfigValue>(Object.entries(parent)).get(name) : undefined;
}

/** Nobody has consented to a config that has a mistake in it. */
function hashIn(document: ConfigDocument): string | undefined {
  try {
    return sensitiveIn(document.config().settings)?.hash;
  } catch (error) {
    if (hasCode(error, 'misconfigured')) return undefined;
    throw error;
  }
}

/** Tells whether anything has this name, even a broken link. */
async function nameExists(file: string): Promise<boolean> {
  return (await fs.lstat(file).catch(() => undefined)) !== undefined;
}

/** Writes the file at `inner`, in the root at `folder`, atomically. Links and the mode stay as they are. */
async function writeProjectFile(folder: string, inner: string, bytes: Uint8Array): Promise<void> {
  try {
    const file = await realPathInRoot(folder, inner);
    await fs.mkdir(dirname(file), { recursive: true });
    await replace(file, bytes);
  } catch (error) {
    if (systemCode(error) === undefined) throw error;
    throw new GreenroomError('io', `Can't write ${join(folder, inner)}: ${messageOf(error)}.`, { cause: error });
  }
}

/** Where `inner` really is. A committed link must not turn a write into one elsewhere. */
async function realPathInRoot(folder: string, inner: string): Promise<string> {
  const root = new Roots([{ name: '', folder }]);
  let resolved = folder;
  for (const name of inner.split('/')) {
    const next = join(resolved, name);
    const real = (await nameExists(next)) ? await fs.realpath(next).catch(() => undefined) : next;
    if (real === undefined || (root.pathOf(real)?.split('/').some(isGitName) ?? true)) {
      throw new GreenroomError(
        'refused',
        `Can't write ${join(folder, inner)}: ${next} is a link that leads to none of the project's own files. ` +
          'Remove the link, or edit the file yourself.',
      );
    }
    resolved = real;
  }
  return resolved;
}

async function replace(file: string, bytes: Uint8Array): Promise<void> {
  const existing = await fs.stat(file).catch(() => undefined);
  // A rename would replace a file that the user made read-only.
  if (existing) await fs.access(file, fs.constants.W_OK);
  const draft = `${file}.${randomUUID()}.tmp`;
  try {
    await fs.writeFile(draft, bytes, { flag: 'wx', flush: true });
    if (existing) await fs.chmod(draft, existing.mode);
    await fs.rename(draft, file);
    syncFolder(dirname(file));
  } finally {
    await fs.rm(draft, { force: true });
  }
}

async function readTemplate(services: Services, { name, path }: NamedFile): Promise<Template> {
  return parseTemplate(name, path, await readUsersFile(services, path));
}

async function templateView(services: Services, file: NamedFile): Promise<TemplateView> {
  try {
    const template = await readTemplate(services, file);
    return { ...file, usage: usageOf(template), ...(template.description && { description: template.description }) };
  } catch (error) {
    if (error instanceof GreenroomError) return { ...file, usage: `/${file.name}`, problem: error.message };
    throw error;
  }
}

/** These variables only name an attachment, since its text goes with the message anyway. */
function contextOf(attachments: readonly Attachment[]): Map<string, string> {
  const context = new Map<string, string>();
  const files = new Set(attachments.map(({ path }) => path).filter((path) => path !== ''));
  const selections = attachments.flatMap(({ path, lines }) =>
    lines ? `lines ${lines.from}-${lines.to} of ${path}` : [],
  );
  if (files.size > 0) context.set('file', [...files].join(', '));
  if (selections.length > 0) context.set('selection', selections.join(', '));
  return context;
}

/** A file that people call by name: a template or a workflow. */
interface NamedFile {
  readonly name: string;
  /** A workspace path. */
  readonly path: string;
}

/** The files of one root that have the same name. */
export type Namesakes = readonly [NamedFile, ...NamedFile[]];

/** The files in each root's `folder` whose name `pattern` captures, by folded name. An earlier root's hide a later one's. */
export async function findNamedFiles(
  { location }: Services,
  folder: string,
  pattern: RegExp,
): Promise<Map<string, Namesakes>> {
  const found = new Map<string, Namesakes>();
  for (const root of location.roots) {
    const taken = new Set(found.keys());
    for (const entry of (await listFolder(join(root.folder, folder))).sort()) {
      const name = pattern.exec(entry)?.[1];
      if (name === undefined || taken.has(foldName(name))) continue;
      const file = { name, path: childOf(root.name, `${folder}/${entry}`) };
      const namesakes = found.get(foldName(name));
      found.set(foldName(name), namesakes ? [...namesakes, file] : [file]);
    }
  }
  return found;
}

/** Reads the user's version of a file. Its text goes to the model, so the guards on the agent's own reads apply. */
export async function readUsersFile({ staging }: Services, path: string): Promise<string> {
  return (await new VirtualFs(await staging.open(initialState)).read(path)).text;
}
