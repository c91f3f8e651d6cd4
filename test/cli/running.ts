import assert from 'node:assert/strict';
import { EventEmitter, once } from 'node:events';
import path from 'node:path';
import { PassThrough, type Readable, type Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { runCli } from '../../src/cli/program';
import type { WorkspaceHost, WorkspaceOptions } from '../../src/extension/modules/chat/backend';
import { locateWorkspace } from '../../src/extension/modules/chat/backend/registry/registry';
import { openSqliteStore } from '../../src/extension/modules/chat/backend/storage/sqlite/sqlite-store';
import { assembleWorkspace } from '../../src/extension/modules/chat/backend/workspace/open-workspace';
import { makeFolder } from '../support/folders';

/** The CLI at work, in this process or in its own. */
export class Running {
  readonly ended;
  readonly stdin: Writable;
  private readonly output = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
  private readonly news = new EventEmitter();
  private closed = false;

  constructor(streams: { stdin: Writable; stdout: Readable; stderr: Readable }, exited: Promise<number | null>) {
    this.stdin = streams.stdin;
    for (const name of ['stdout', 'stderr'] as const) {
      streams[name].on('data', (chunk: Buffer) => {
        this.output[name].push(chunk);
        this.news.emit('news');
      });
    }
    this.ended = exited.then((code) => {
      this.closed = true;
      this.news.emit('news');
      const bytes = Buffer.concat(this.output.stdout);
      return { code, bytes, stdout: this.text('stdout'), stderr: this.text('stderr') };
    });
  }

  /** Waits until it has printed `text` on either stream, that many times. */
  async printed(text: string, times = 1) {
    while ((this.text('stdout') + this.text('stderr')).split(text).length <= times) {
      assert.ok(!this.closed, `It ended without printing "${text}":\n${this.text('stdout')}${this.text('stderr')}`);
      await once(this.news, 'news');
    }
  }

  /** Types a line once a question has been asked. */
  async answer(question: string, line: string, times = 1) {
    await this.printed(question, times);
    this.stdin.write(`${line}\n`);
  }

  private text(name: 'stdout' | 'stderr') {
    return Buffer.concat(this.output[name]).toString();
  }
}

/** Runs the CLI in this process. Its store is in this thread too, since starting a worker takes most of a second. */
export function startHere(
  args: string[],
  { terminal, columns, input }: { terminal?: boolean; columns?: number; input?: string },
) {
  const stream = () => Object.assign(new PassThrough(), { isTTY: terminal, columns });
  const streams = { stdin: stream(), stdout: stream(), stderr: stream() };
  if (input !== undefined) streams.stdin.end(input);
  const exited = runCli(args, { ...streams, openWorkspace }).then(async (code) => {
    await Promise.all([finished(streams.stdout.end()), finished(streams.stderr.end())]);
    return code;
  });
  return new Running(streams, exited);
}

async function openWorkspace({ query }: WorkspaceOptions, host: WorkspaceHost = {}) {
  const location = await locateWorkspace(query);
  const store = await openSqliteStore(location.store);
  return assembleWorkspace({ location, store, host, backup: store.backup });
}

let bundle: Promise<string> | undefined;

/** The CLI as it is shipped, built once. */
export function bundledCli() {
  return (bundle ??= import('../../esbuild.mjs').then(async ({ build }) => {
    const folder = makeFolder();
    await build(folder, ['cli']);
    return path.join(folder, 'cli.js');
  }));
}
