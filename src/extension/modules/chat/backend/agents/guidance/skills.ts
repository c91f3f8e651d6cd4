/* Skills: folders with a SKILL.md, of which the model is told the names and descriptions, and reads the rest on demand. */
import { join } from 'node:path';
import { parseDocument } from 'yaml';
import { firstFew, shortened } from '../../../../../../shared/wording';
import { listFolder } from '../../registry/files';
import { foldName } from '../../vfs/paths';
import { takeWithin, tokensIn } from '../context/tokens';
import { noting, type GuidanceFiles, type Owner } from './guidance-files';
import type { UserFolders } from './rules';

export const SKILL_FILE = 'SKILL.md';

/** A skill, as its front matter describes it. */
export interface Skill {
  readonly name: string;
  readonly description: string;
  /** Absolute. */
  readonly folder: string;
  readonly owner: Owner;
  /** False if its author wants it used only when the user names it. */
  readonly isListed: boolean;
}

const IN_PROJECT = ['.greenroom', '.agents', '.claude', '.codex', '.github', '.opencode'];
const FRONT_MATTER = /^\s*---[ \t]*\n(.*?)(?<=\n)---[ \t]*(?:\n|$)/s;
const NAME_CHARACTERS = 64;
/** Descriptions are cut to the first of these lengths at which the list fits. */
const DESCRIPTION_CHARACTERS = [1024, 400, 200, 100];

/** The project's skills, nearest first, and then the user's. Of two with one name, the first is used. */
export async function findSkills(files: GuidanceFiles, user: UserFolders, problems: string[]): Promise<Skill[]> {
  const places = [
    ...files.projectFolders
      .toReversed()
      .flatMap((folder) =>
        IN_PROJECT.map((name) => ({ place: join(folder, name, 'skills'), owner: 'project' as const })),
      ),
    ...user.skills.map((place) => ({ place, owner: 'user' as const })),
  ];
  const skills = new Map<string, Skill>();
  for (const { place, owner } of places) {
    for (const entry of (await listFolder(place)).sort()) {
      const folder = join(place, entry);
      const text = await noting(problems, files.read(join(folder, SKILL_FILE), owner));
      if (!text?.trim()) continue;
      const skill = { ...describeSkill(text, entry), folder, owner };
      if (!skills.has(foldName(skill.name))) skills.set(foldName(skill.name), skill);
    }
  }
  return [...skills.values()];
}

/** One line for each skill, within `tokens`. Descriptions get shorter, then go, and last the names are cut. */
export function listSkills(skills: readonly Skill[], tokens: number): string {
  for (const most of DESCRIPTION_CHARACTERS) {
    const list = skills.map(({ name, description }) => `- ${name}: ${shortened(description, most)}`).join('\n');
    if (tokensIn(list) <= tokens) return list;
  }
  const names = skills.map(({ name }) => name);
  return firstFew(names, takeWithin(names, tokens).length);
}

function describeSkill(text: string, folderName: string): Pick<Skill, 'name' | 'description' | 'isListed'> {
  const [whole = '', frontMatter = ''] = FRONT_MATTER.exec(text) ?? [];
  const field = (key: string): string | undefined => {
    const value = fieldIn(frontMatter, key).replace(/\s+/g, ' ').trim();
    return value === '' ? undefined : value;
  };
  return {
    name: shortened(field('name') ?? folderName, NAME_CHARACTERS),
    description: field('description') ?? /[^#\s].*/.exec(text.slice(whole.length))?.[0] ?? '',
    isListed: field('disable-model-invocation')?.toLowerCase().startsWith('true') !== true,
  };
}

/** Many skills' front matter is not quite YAML. So each key is read alone, and a text without quotes as it stands. */
function fieldIn(frontMatter: string, key: string): string {
  const [entry = '', value = ''] = new RegExp(`^${key}:(.*(?:\\n+[ \\t].*)*)`, 'm').exec(frontMatter) ?? [];
  if (!/^\s*["'>|]/.test(value)) return value;
  const document = parseDocument(entry);
  const parsed = document.get(key);
  return document.errors.length === 0 && typeof parsed === 'string' ? parsed : value;
}
