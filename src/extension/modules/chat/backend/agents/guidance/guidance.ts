/*
 * What an agent is told besides the conversation: where it is, the rules of the project and of the user, and their skills.
 *
 * 1. The system prompt holds only what rarely changes, since any change to it empties the provider's cache. The date, the
 *    branch and the top-level files are in it as the session first found them.
 * 2. All else joins the conversation at its end, as a note on a topic: a subfolder's rules once a file there is read or
 *    staged, and a new date or branch. The state has a hash for each topic, so a note is given again only when it changes.
 * 3. A compaction keeps the latest note on each topic.
 */
import { GreenroomError } from '../../../../../../shared/errors';
import { remembered } from '../../../../../../shared/maps';
import { firstFew } from '../../../../../../shared/wording';
import { hashOf } from '../../events/blob';
import type { EventOf } from '../../events/events';
import type { GuidanceItem, Outset } from '../../events/guidance';
import type { WorkingState } from '../../events/working-state';
import { IgnoreRules } from '../../vfs/ignore-rules';
import type { Staging } from '../../vfs/overlay';
import { foldName, parentOf } from '../../vfs/paths';
import type { CommandSettings } from '../commands/shell';
import { keepNotes } from '../context/guidance-notes';
import { fitTexts } from '../context/tokens';
import { GuidanceFiles } from './guidance-files';
import { hasRules, RuleReader, userFolders, type RuleFile } from './rules';
import { findSkills, listSkills, type Skill } from './skills';
import { describeMachine, describeNow, findOutset } from './surroundings';
import { describeCommands, describeRules, systemPrompt } from './system-prompt';

/** Of the window, for the system prompt; of the room, for the notes of one step. docs/reference/long-runs.md states them. */
const shares = { rules: 0.15, skills: 0.02, notes: 0.12 };
const MOST_SKILLS_TOKENS = 4000;
const LEAST_TOKENS_PER_FILE = 60;
const MOST_PROBLEMS = 20;
const MOST_NAMED_SKILLS = 500;

/** What guidance is made from. */
export interface GuidanceSetup {
  readonly staging: Staging;
  readonly commands: CommandSettings;
  /** Greenroom's folder of per-user data. */
  readonly home: string;
  /** What the project's config says of it. */
  readonly about?: string;
  readonly contextTokens: number;
  /** Absent until the session's first run. */
  readonly outset?: Outset;
}

interface Loaded {
  readonly system: string;
  readonly outset: Outset;
  readonly now: string;
  readonly skills: readonly Skill[];
  /** Tells the user what the system prompt holds. */
  readonly opening?: GuidanceItem;
  /** The real names of the files in the system prompt. */
  readonly taken: ReadonlySet<string>;
}

/** The guidance of one run, which its workers and reviewers share. */
export class Guidance {
  readonly system: string;
  readonly outset: Outset;
  readonly skills: readonly Skill[];
  /** By a folder's workspace path. Each is read once in a run. */
  private readonly folders = new Map<string, Promise<GuidanceItem | undefined>>();

  private constructor(
    private readonly staging: Staging,
    private readonly loaded: Loaded,
  ) {
    this.system = loaded.system;
    this.outset = loaded.outset;
    this.skills = loaded.skills;
  }

  static async load({ staging, commands, home, about, contextTokens, ...known }: GuidanceSetup): Promise<Guidance> {
    const [files, ofCommands] = await Promise.all([GuidanceFiles.open(staging), describeCommands(commands)]);
    const user = userFolders(home, process.env);
    const reader = new RuleReader(files);
    const { problems, taken } = reader;
    const found = await reader.ofUser(user);
    for (const folder of files.projectFolders) found.push(...(await reader.ofFolder(folder)));
    const rules = fitRules(found, about, contextTokens * shares.rules, problems);
    const skills = await findSkills(files, user, problems);
    const listed = skills.filter(({ isListed }) => isListed);
    const outset = known.outset ?? (await findOutset(files.unstaged));
    const system = systemPrompt({
      machine: describeMachine(files.roots),
      outset,
      commands: ofCommands,
      rules,
      skills: listSkills(listed, Math.min(contextTokens * shares.skills, MOST_SKILLS_TOKENS)),
    });
    const opening = itemOf('prompt', { rules: namesOf(found), skills: namesOf(listed), problems }, rules.join());
    return new Guidance(staging, { system, outset, now: describeNow(files.roots), skills, opening, taken });
  }

  /** What the agent that does `work` has yet to be told, if anything. `room` is what its conversation may take. */
  async due(work: WorkingState, room: number): Promise<EventOf<'guidance-given'> | undefined> {
    const given = new Map(work.guidance);
    const { opening, now, outset } = this.loaded;
    const items = opening ? [opening] : [];
    if (now !== outset.now || given.has('now')) items.push({ topic: 'now', hash: hashOf(now), note: `Now: ${now}` });
    for (const folder of foldersTouchedIn(work)) {
      const [topic, item] = [topicOf(folder), await remembered(this.folders, folder, () => this.readFolder(folder))];
      if (item) items.push(item);
      else if (given.has(topic)) items.push({ topic, hash: '', note: `${folder}/ no longer has rules of its own.` });
    }
    const news = items.filter(({ topic, hash }) => given.get(topic) !== hash);
    if (news.length === 0) return undefined;
    const withoutNote = news.filter(({ note }) => note === undefined);
    return { type: 'guidance-given', items: [...withoutNote, ...keepNotes(news, room * shares.notes)] };
  }

  /** The skill of this name, with the user's files as they are now. */
  async openSkill(name: string): Promise<{ skill: Skill; files: GuidanceFiles }> {
    const skill = this.skills.find((each) => foldName(each.name) === foldName(name));
    if (skill) return { skill, files: await GuidanceFiles.open(this.staging) };
    const names = namesOf(this.skills.filter(({ isListed }) => isListed));
    throw new GreenroomError(
      'not-found',
      `There is no skill ${name}. There are: ${firstFew(names, MOST_NAMED_SKILLS)}.`,
    );
  }

  private async readFolder(folder: string): Promise<GuidanceItem | undefined> {
    const { roots } = this.staging.disk;
    if (!roots.split(folder)?.inner || !hasRules(roots.fileOf(folder))) return undefined;
    const files = await GuidanceFiles.open(this.staging);
    // An installed package's rules are a stranger's.
    if (await new IgnoreRules(files.unstaged.tree).ignores({ path: folder, kind: 'folder' })) return undefined;
    const reader = new RuleReader(files, this.loaded.taken);
    const rules = await reader.ofFolder(roots.fileOf(folder));
    const note = rules.map((each) => describeRules(each, folder)).join('\n\n') || undefined;
    return itemOf(topicOf(folder), { note, rules: namesOf(rules), problems: reader.problems }, '');
  }
}

/** The texts for the system prompt, within `tokens`. The files that had to be cut join `problems`. */
function fitRules(rules: readonly RuleFile[], about: string | undefined, tokens: number, problems: string[]): string[] {
  const whole = [...(about === undefined ? [] : [about]), ...rules.map((each) => describeRules(each))];
  const fitted = fitTexts(whole, tokens, LEAST_TOKENS_PER_FILE);
  const cut = namesOf(rules.filter((each) => !fitted.includes(describeRules(each))));
  if (cut.length > 0) {
    problems.push(
      `The agent got only the start of ${firstFew(cut, MOST_PROBLEMS)}, since rules may take ${shares.rules * 100}% of ` +
        'its context window. Shorten them, or move parts into skills or subfolders.',
    );
  }
  return fitted;
}

/** Undefined if there is nothing to say. A change to `covered` makes it news too. */
function itemOf(topic: string, said: Omit<GuidanceItem, 'topic' | 'hash'>, covered: string): GuidanceItem | undefined {
  const { rules = [], skills = [], problems = [] } = said;
  if (rules.length + skills.length + problems.length === 0) return undefined;
  const more = problems.length - MOST_PROBLEMS;
  const shown = more > 0 ? [...problems.slice(0, MOST_PROBLEMS), `${more} more files could not be used.`] : problems;
  return { topic, hash: hashOf(JSON.stringify([said, covered])), ...said, problems: shown };
}

/** The folders above the files that an agent has read or staged, each after those above it. */
function foldersTouchedIn({ seen, shown, overlay }: WorkingState): string[] {
  const folders = new Set<string>();
  for (const paths of [seen, shown, overlay]) {
    for (const path of paths.keys()) {
      for (let folder = parentOf(path); folder !== '' && !folders.has(folder); folder = parentOf(folder))
        folders.add(folder);
    }
  }
  return [...folders].sort();
}

function topicOf(folder: string): string {
  return `rules:${folder}`;
}

function namesOf(named: readonly { readonly name: string }[]): string[] {
  return named.map(({ name }) => name);
}
