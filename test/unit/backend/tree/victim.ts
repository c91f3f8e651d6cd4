/* A process that runs a line as the agent's command or in a terminal, and waits to be killed before that has ended. */
import { execFileSync } from 'node:child_process';
import { openWorkspace } from '../../../../src/extension/modules/chat/backend';
import { command, eventually, serveModel } from '../../../support/workspace';

async function main([path, home, session, kind, line]: [string, string, string, string, string]) {
  const { terminals, runs, sessions } = await openWorkspace({ query: { kind: 'at', path, home } });
  if (kind === 'terminal') {
    const { file, args, cwd, env } = (await terminals.open(session, { argv: ['sh', '-c', line] })).launch;
    execFileSync(file, args, { cwd, env: { ...process.env, ...env } });
  } else {
    const server = await serveModel(() => ({ calls: [command(`${line}; echo written; sleep 600`)] }));
    void runs.send(
      session,
      { text: 'Go.' },
      { model: server.access(), allowedCommands: process.env.GREENROOM_SANDBOX ? 'all' : [] },
    );
    await eventually(async () =>
      (await sessions.transcript(session)).items.some((item) => item.kind === 'tool' && item.output === 'written\n'),
    );
  }
  process.on('message', () => undefined).send!('ready');
}

void main(process.argv.slice(2) as Parameters<typeof main>[0]);
