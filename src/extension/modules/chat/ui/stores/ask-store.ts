import { homedir } from 'node:os';
import * as vscode from 'vscode';
import type { ConsentRequest } from '../../backend';
import { askToAllow } from '../project/consent';
import { describeServers } from '../project/consent-text';

const dialog = { title: 'Choose Store', ignoreFocusOut: true };

const backEnds = [
  { store: 'sqlite', label: 'SQLite', detail: 'One file on this machine. The default' },
  { store: 'json', label: 'JSON files', detail: 'Readable files in a folder' },
  { store: 'postgres', label: 'PostgreSQL', detail: 'One history for several machines' },
  { store: 'mcp', label: 'MCP servers', detail: 'The servers that an mcpServers config names' },
  { store: 'memory', label: 'Memory', detail: 'Nothing is kept once the window closes or reloads' },
] as const;

/** Asks for a back end and its place, and returns the text that names them. Undefined if the user backs out. */
export async function askStore(present: string | undefined): Promise<string | undefined> {
  const items = backEnds.map((item) => ({ ...item, description: present?.startsWith(item.store) ? 'in use' : '' }));
  const placeHolder = present === undefined ? 'Where should the history be kept?' : `The history is in ${present}`;
  const picked = await vscode.window.showQuickPick(items, { ...dialog, placeHolder });
  const inUse = picked?.description ? present : undefined;
  switch (picked?.store) {
    case 'json':
      return askPlace('json', "The folder. Leave it empty for Greenroom's own, outside the project.", inUse);
    case 'mcp':
      return askPlace('mcp', "The config file. Leave it empty for the project's own.", inUse);
    case 'postgres':
      return askAddress(inUse);
    case 'sqlite':
    case 'memory':
    case undefined:
      return picked?.store;
  }
}

/** Asks what becomes of the history in the open store `present`. Undefined if the user backs out. */
export async function askMoveOrSwitch(present: string, next: string): Promise<'move' | 'use' | undefined> {
  const left =
    present === 'memory'
      ? 'The sessions in memory are lost, with their staged changes. Export them first to keep them'
      : 'The history stays in the present store, and runs under way are interrupted';
  const move = {
    way: 'move',
    label: 'Move the History',
    detail: 'Copies and verifies it, and keeps the original',
  } as const;
  const use = { way: 'use', label: 'Just Switch', detail: left } as const;
  const ways = [present, next].includes('memory') ? [use] : [move, use];
  return (await vscode.window.showQuickPick(ways, { ...dialog, placeHolder: `From ${present} to ${next}` }))?.way;
}

/** Asks whether the servers of a project's MCP config may be started. */
export async function askServers(request: ConsentRequest): Promise<boolean> {
  return (await askToAllow("Start this project's MCP servers?", describeServers(request))) === true;
}

async function askPlace(kind: string, prompt: string, inUse: string | undefined): Promise<string | undefined> {
  const value = inUse?.slice(kind.length + 1);
  const place = (await vscode.window.showInputBox({ ...dialog, prompt, value }))?.trim();
  if (place === undefined) return undefined;
  // No shell has expanded what is typed here.
  return place === '' ? kind : `${kind}:${place.replace(/^~(?=$|[\\/])/, homedir)}`;
}

async function askAddress(value: string | undefined): Promise<string | undefined> {
  const address = await vscode.window.showInputBox({
    ...dialog,
    prompt: "The database's address. Its password belongs in ~/.pgpass or PGPASSWORD.",
    placeHolder: 'postgres://USER@HOST/DATABASE?schema=PROJECT',
    value,
    validateInput: (text) => mistakeIn(text.trim()),
  });
  return address?.trim();
}

function mistakeIn(address: string): string | undefined {
  if (!/^postgres(ql)?:\/\//.test(address) || !URL.canParse(address)) return 'Enter a postgres:// address.';
  const { password, searchParams } = new URL(address);
  const isSecret = password !== '' || searchParams.has('password');
  return isSecret ? 'Leave the password out, and put it in ~/.pgpass or PGPASSWORD.' : undefined;
}
