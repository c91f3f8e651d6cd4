/* The server as the extension starts it. Its one argument is a `Launch`, as JSON. */
import { openWorkspace, type WorkspaceQuery } from '../extension/modules/chat/backend';
import { messageOf } from '../shared/errors';
import { serve } from './server';

/** What the extension tells the server. A window's own query finds its history even if it has several roots. */
export interface Launch {
  readonly query: WorkspaceQuery;
  readonly allowSecretFiles?: boolean | readonly string[];
}

const { stdin, stdout, stderr } = process;
const warn = (message: string): void => void stderr.write(`${message}\n`);

async function main(argument = ''): Promise<void> {
  const { query, allowSecretFiles } = JSON.parse(argument) as Launch;
  const workspace = await openWorkspace({ query });
  try {
    (await workspace.info()).notices.forEach(warn);
    await serve(workspace, { allowSecretFiles }, { stdin, stdout, warn });
  } finally {
    await workspace.close();
  }
}

main(process.argv[2]).catch((error: unknown) => {
  warn(messageOf(error));
  process.exitCode = 1;
});
