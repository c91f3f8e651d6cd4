/* The tools that run commands, read their output and stop them. */
import * as z from 'zod';
import { GreenroomError } from '../../../../../../shared/errors';
import { limits } from '../../../../../../shared/limits';
import { callFinished } from '../../events/events';
import { textOfParts } from '../../events/messages';
import { parsePlaceId } from '../../events/place';
import type { SessionLog } from '../../storage/session-log';
import { isWithin } from '../../vfs/paths';
import { resolvePath, StagedTree } from '../../vfs/staged-tree';
import { rulesAllow } from '../commands/allow-rules';
import { runInBackground, runInForeground, runOnCopy } from '../commands/execute';
import { backgroundOutput, recordedOutput, withShortLines } from '../commands/output';
import type { CommandSettings } from '../commands/shell';
import { excerptOf } from '../excerpt';
import { makeOutsideCall } from '../outside-call';
import { refusedInPlanMode } from '../plan-mode';
import { defineRunTool, defineTool, lineArguments, pathArgument, type RunToolContext } from './tool';

export const runCommand = defineRunTool({
  name: 'run_command',
  description: 'Runs a command in a new shell, without input.',
  input: z.object({
    command: z
      .string()
      .min(1)
      .max(limits.commandCharacters)
      .refine((command) => !command.includes('\0'), 'It holds a NUL character.'),
    cwd: z.string().optional().describe('By default, the top of the workspace.'),
    timeout_seconds: z
      .number()
      .positive()
      .max(limits.commandSeconds.most)
      .optional()
      .describe(`By default, ${limits.commandSeconds.usual}.`),
    background: z.boolean().optional().describe('For a server or a watcher: returns an id at once.'),
    outside_sandbox: z.boolean().optional().describe('For an install or a download. The user has to approve it.'),
    without_changes: z
      .array(pathArgument)
      .optional()
      .describe('Runs it on a throwaway copy without your changes at these paths; ["."] for all.'),
  }),
  subject: ({ command, cwd }) => commandWithFolder(command, cwd),
  async run(input, context) {
    const { run, state } = context;
    if (input.background && state.work.planning) throw refusedInPlanMode('A command in the background');
    const leftOut = await workspacePaths(context, input.without_changes ?? []);
    if (input.background && leftOut.length > 0)
      throw new GreenroomError('invalid', 'A command without your changes cannot run in the background.');
    const unchanged = leftOut.find((each) => ![...state.work.overlay.keys()].some((path) => isWithin(path, each)));
    if (unchanged !== undefined)
      throw new GreenroomError(
        'invalid',
        `Nothing is staged at ${unchanged || '.'}, so there is no change to leave out. Changes that the user has written to their files are no longer staged.`,
      );
    const [cwd] = await workspacePaths(context, input.cwd ? [input.cwd] : []);

    const subject = commandWithFolder(input.command, cwd);
    const seconds = input.timeout_seconds ?? limits.commandSeconds[input.background ? 'most' : 'usual'];
    const isAllowed = await userAllows(run.commands, subject);
    return makeOutsideCall(context, {
      kind: 'command',
      subject,
      reasonToAsk: async () => (isAllowed ? undefined : reasonToAsk(run.commands, input.outside_sandbox)),
      act(permit) {
        const command = { line: input.command, cwd, seconds, isConfined: !permit.isApproved && !isAllowed };
        if (input.background) return runInBackground(context, command);
        return leftOut.length > 0 || state.work.planning
          ? runOnCopy(context, command, permit, leftOut)
          : runInForeground(context, command, permit);
      },
    });
  },
});

/** A command with its folder, as people and rules read it. */
function commandWithFolder(command: string, cwd = ''): string {
  if (cwd === '' || cwd === '.') return command;
  return `cd ${/^[\w@+=:,./-]+$/.test(cwd) ? cwd : `'${cwd.replaceAll("'", String.raw`'\''`)}'`} && ${command}`;
}

async function workspacePaths({ run, state }: RunToolContext, given: readonly string[]): Promise<string[]> {
  const paths: string[] = [];
  for (const each of given) {
    const tree = new StagedTree(await run.staging.open(state));
    paths.push(await resolvePath(tree, await run.shell.files.realPath(each), { follow: true, write: false }));
  }
  return paths;
}

/** Tells whether the user's own rules let a command run, outside the sandbox, without asking. */
export async function userAllows({ allowed, permissions }: CommandSettings, line: string): Promise<boolean> {
  if (allowed === 'all') return true;
  const { lines, rules } = await permissions.read();
  return lines.includes(line) || rulesAllow([...allowed, ...rules], line);
}

/** Why a command that no rule allows has to wait for the user; undefined if it can run in the sandbox. */
async function reasonToAsk({ trees, asksFirst }: CommandSettings, leavesSandbox = false): Promise<string | undefined> {
  const reach = 'It would run outside the sandbox, with your network, home folder and secrets.';
  if (asksFirst) return `You have chosen to be asked about every command. ${reach}`;
  const { sandbox } = await trees.machine({ again: true });
  if (!sandbox.works) return `Without a sandbox, every command needs approval. ${sandbox.advice}`;
  return leavesSandbox ? reach : undefined;
}

export const readOutput = defineTool({
  name: 'read_output',
  description: "Reads a background command's output, or output that was left out to save room, by its id.",
  input: z.object({ id: z.string(), ...lineArguments }),
  subject: ({ id }) => id,
  async run({ id, offset, limit }, { log, outputCharacters }) {
    const { text, status } = await outputAt(log, id);
    const all = withShortLines(text);
    if (status === undefined) return excerptOf(all, { offset, limit, characters: outputCharacters }).text;
    // A background command is usually a server, so its latest output is shown by default.
    const earlier = all.slice(0, Math.max(0, all.length - outputCharacters / 2)).split('\n').length;
    const excerpt = excerptOf(all, {
      offset: offset ?? (limit === undefined ? earlier : 1),
      limit,
      characters: outputCharacters,
    });
    return `${excerpt.text.trimEnd()}\n[${status}]`;
  },
});

async function outputAt(log: SessionLog, id: string): Promise<{ text: string; status?: string }> {
  const place = parsePlaceId(id);
  const result = place && (await log.eventAt(place, 'call-finished'));
  if (result) return { text: textOfParts(result.parts) };
  if (place && (await log.eventAt(place, 'call-started'))) return { text: await recordedOutput(log, place) };
  if (place && (await log.eventAt(place, 'background-started'))) return backgroundOutput(log, place);
  throw new GreenroomError('not-found', `No output is stored under the id ${id}.`);
}

export const stopCommand = defineRunTool({
  name: 'stop_command',
  description: 'Ends a background command.',
  input: z.object({ id: z.string() }),
  subject: ({ id }) => id,
  async run({ id }, { run, call }) {
    const output = await run.shell.background.stop(id);
    await run.log.append(run.session, callFinished(call.id, { output }));
    return undefined;
  },
});
