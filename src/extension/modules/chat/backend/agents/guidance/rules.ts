/* Which files hold the rules of a folder, and of the user, with the files that those import. */
import os from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { statsOf } from '../../tree/folders';
import { realName } from '../../vfs/paths';
import { noting, type GuidanceFiles, type Owner } from './guidance-files';

/** The text of one file of rules. */
export interface RuleFile {
  readonly name: string;
  readonly owner: Owner;
  readonly text: string;
}

/** Where the user keeps rules and skills for all projects. */
export interface UserFolders {
  /** Greenroom's own folder comes first, and then those of other agents. */
  readonly rules: readonly string[];
  readonly skills: readonly string[];
}

/** Of a folder's, the first that says anything is used. */
const NAMES = ['AGENTS.override.md', 'AGENTS.md', 'CLAUDE.md', '.claude/CLAUDE.md'];
const IMPORT_DEPTH = 4;
const CODE = /^ *(`{3,}|~{3,})[^]*?(^ *\1|(?![^]))|`[^`\n]*`/gm;
const IMPORT = /(?<!\S)@((?:\\ |[^\s\0]){1,500})/g;
/** Git checks a link out as a file that holds its target, where links are off, as on Windows. */
const LINK_AS_TEXT = /^[\w./-]+\.md$/;

/** `home` is Greenroom's folder of per-user data. */
export function userFolders(home: string, env: NodeJS.ProcessEnv): UserFolders {
  const inHome = (name: string, variable = ''): string => resolve(os.homedir(), variable === '' ? name : variable);
  const others = {
    shared: inHome('.agents'),
    codex: inHome('.codex', env.CODEX_HOME),
    opencode: join(inHome('.config', env.XDG_CONFIG_HOME), 'opencode'),
    claude: inHome('.claude', env.CLAUDE_CONFIG_DIR),
  };
  const folders = [home, ...(env.GREENROOM_OTHER_AGENTS_RULES === 'off' ? [] : Object.values(others))];
  return {
    rules: folders.map((folder) => join(folder, folder === others.claude ? 'CLAUDE.md' : 'AGENTS.md')),
    skills: folders.map((folder) => join(folder, 'skills')),
  };
}

/** Tells whether a folder has a file of rules, usable or not. */
export function hasRules(folder: string): boolean {
  return NAMES.some((name) => statsOf(join(folder, name)));
}

/** Reads files of rules, each once, however many links and imports lead to it. */
export class RuleReader {
  /** Why some files could not be used. */
  readonly problems: string[] = [];
  readonly taken: Set<string>;

  /** `known` are the real names of files that the model has already. */
  constructor(
    private readonly files: GuidanceFiles,
    known: Iterable<string> = [],
  ) {
    this.taken = new Set(known);
  }

  /** The first of the user's files that exists, even if it is empty: that is how to keep the later ones out. */
  async ofUser({ rules }: UserFolders): Promise<RuleFile[]> {
    const file = rules.find((each) => statsOf(each));
    return file === undefined ? [] : this.withImports(file, 'user', 0);
  }

  async ofFolder(folder: string): Promise<RuleFile[]> {
    for (const file of NAMES.map((name) => join(folder, name))) {
      if (!statsOf(file)) continue;
      const wasTaken = this.taken.has(realName(file));
      const rules = await this.withImports(file, 'project', 0);
      if (wasTaken || rules.length > 0) return rules;
    }
    return [];
  }

  private async withImports(file: string, owner: Owner, depth: number): Promise<RuleFile[]> {
    const real = realName(file);
    if (this.taken.has(real)) return [];
    const text = (await noting(this.problems, this.files.read(file, owner)))?.trim();
    if (!text) return [];
    this.taken.add(real);
    const name = this.files.nameOf(file);
    const rules: RuleFile[] = [{ name, owner, text }];
    for (const given of importsIn(text)) {
      const target = resolve(dirname(real), given.replace(/^~(?=\/)/, os.homedir));
      // Anything else after an @ is a person's name, a package's or a decorator's.
      if (!given.endsWith('.md') && !statsOf(realName(target))?.isFile()) continue;
      const cannot = `Can't use ${given}, which ${name} imports`;
      if (!statsOf(target)) this.problems.push(`${cannot}: there is no such file.`);
      else if (depth < IMPORT_DEPTH) rules.push(...(await this.withImports(target, owner, depth + 1)));
      else this.problems.push(`${cannot}: imports go only ${IMPORT_DEPTH} files deep.`);
    }
    return rules;
  }
}

function importsIn(text: string): string[] {
  if (LINK_AS_TEXT.test(text)) return [text];
  const words = [...text.replace(CODE, ' ').matchAll(IMPORT)].map(([, word = '']) =>
    word.replaceAll('\\ ', ' ').replace(/(#.*|[.,;:!?)*]+)$/, ''),
  );
  // Merely looking at a share's name would have Windows log in to that host.
  return [...new Set(words)].filter((word) => !/^[\\/]{2}/.test(word));
}
