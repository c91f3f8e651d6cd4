import fs from 'node:fs';
import { join, resolve } from 'node:path';
import * as z from 'zod';
import { GreenroomError } from '../../../../../../shared/errors';
import { firstFew } from '../../../../../../shared/wording';
import { callFinished } from '../../events/events';
import { liesIn, unlessInaccessible } from '../../tree/folders';
import { checkCanHold, childOf, realName } from '../../vfs/paths';
import { withShortLines } from '../commands/output';
import { excerptOf } from '../excerpt';
import { SKILL_FILE, type Skill } from '../guidance/skills';
import { defineRunTool, lineArguments } from './tool';

const LISTED = { files: 50, depth: 3 };

export const readSkill = defineRunTool({
  name: 'read_skill',
  description: "Reads a skill's instructions, or another file of that skill.",
  input: z.object({
    name: z.string().min(1),
    file: z.string().optional().describe("Relative to the skill's folder."),
    ...lineArguments,
  }),
  subject: ({ name, file }) => (file ? `${name} ${file}` : name),
  async run({ name, file: given, offset, limit }, { run, call, state }) {
    const { skill, files } = await run.guidance.openSkill(name);
    if (given) checkCanHold(given);
    const main = join(skill.folder, SKILL_FILE);
    const file = given ? resolve(skill.folder, given) : main;
    if (file !== main && !liesIn(realName(file), realName(skill.folder)))
      throw new GreenroomError('refused', `${given ?? ''} is outside the folder of the skill ${skill.name}.`);
    const text = await files.read(file, skill.owner);
    if (text === undefined)
      throw new GreenroomError('not-found', `The skill ${skill.name} has no such file. ${describeFolder(skill)}`);

    const excerpt = excerptOf(withShortLines(text), {
      offset,
      limit,
      characters: run.window.outputCharacters(state.work.callCount),
    });
    const folder = file === main && !offset ? describeFolder(skill) : '';
    const output = folder ? `${excerpt.text.trimEnd()}\n[${folder}]` : excerpt.text;
    await run.log.append(run.session, callFinished(call.id, { output }));
    return undefined;
  },
});

/** Empty if the skill is only its SKILL.md. */
function describeFolder({ folder, owner }: Skill): string {
  const others = filesIn(folder, '').filter((path) => path !== SKILL_FILE);
  if (others.length === 0) return '';
  const hidden = owner === 'user' ? ' A sandbox may hide that folder: then run its scripts with outside_sandbox.' : '';
  return `Its folder, ${folder}, also has: ${firstFew(others, LISTED.files)}.${hidden}`;
}

function filesIn(top: string, inner: string, depth = 1): string[] {
  const entries = unlessInaccessible(() => fs.readdirSync(join(top, inner), { withFileTypes: true })) ?? [];
  return entries
    .filter(({ name }) => !/^(\.|node_modules$|__pycache__$)/.test(name))
    .flatMap((entry) => {
      const path = childOf(inner, entry.name);
      if (!entry.isDirectory()) return [path];
      return depth < LISTED.depth ? filesIn(top, path, depth + 1) : [`${path}/`];
    })
    .sort();
}
