import type { Command } from 'commander';
import { counted, type SessionView } from '../../extension/modules/chat/backend';
import type { Invocation } from '../invocation';
import { sessionJson } from '../json/sessions';
import type { TextSpan } from '../output/printer';
import { localTime } from '../output/wording';
import { statusSpan } from '../views/session-status';

/** Adds `sessions`, `rename`, `pin` and `unpin`. */
export function addSessionCommands(program: Command, cli: Invocation): void {
  program
    .command('sessions')
    .description("list this workspace's sessions, newest first")
    .action(async () => {
      const sessions = await (await cli.workspace()).sessions.list();
      if (sessions.length === 0) cli.err.line(`No sessions yet. Start one with: ${cli.command('run', 'PROMPT')}`);
      cli.out.table(sessions.map(sessionRow));
      cli.finish(sessions.map(sessionJson));
    });

  program
    .command('rename')
    .description('give a session another title')
    .argument('<title>')
    .action(async (wanted: string) => {
      const { workspace, session } = await cli.session();
      await workspace.sessions.rename(session, wanted);
      const { title } = await workspace.sessions.get(session);
      cli.out.line(`Session ${session} is now "${title}".`);
      cli.finish({ session, title });
    });

  for (const [name, pinned, description] of [
    ['pin', true, 'keep a session through every cleanup'],
    ['unpin', false, 'let cleanup remove it again'],
  ] as const) {
    program
      .command(name)
      .description(description)
      .action(async () => {
        const { workspace, session } = await cli.session();
        await workspace.sessions.pin(session, pinned);
        cli.out.line(`Session ${session} is ${pinned ? 'pinned' : 'not pinned'}.`);
        cli.finish({ session, pinned });
      });
  }
}

function sessionRow(session: SessionView): TextSpan[] {
  const conflicts = session.conflicts > 0 ? `, ${counted(session.conflicts, 'conflict')}` : '';
  return [
    ['cyan', session.id],
    statusSpan(session),
    ['dim', localTime(session.updatedAt)],
    session.source ?? `${session.stagedFiles} staged${conflicts}`,
    session.pinned ? `${session.title} (pinned)` : session.title,
  ];
}
