import fs from 'node:fs';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { Option } from 'commander';
import type { AttachedFile, Attachment, Prompt } from '../extension/modules/chat/backend';
import { GreenroomError, messageOf, unlessFails } from '../shared/errors';
import { limits } from '../shared/limits';
import { sizeInWords } from '../shared/wording';
import { wrongUsage, type Invocation } from './invocation';

/** What `attachOption` gives. */
export interface AttachFlags {
  readonly attach?: readonly string[];
}

/** The option `--attach`. */
export function attachOption(): Option {
  return new Option(
    '--attach <file>',
    "send an image, a text file or a folder's paths with the prompt; repeatable",
  ).argParser((file, earlier: string[] | undefined) => [...(earlier ?? []), file]);
}

/** The files that `--attach` names. Those of the workspace go by their paths, so that the agent gets them as they are staged. */
export async function attachedBy(cli: Invocation, { attach = [] }: AttachFlags): Promise<Omit<Prompt, 'text'>> {
  const attachments: Attachment[] = [];
  const files: AttachedFile[] = [];
  for (const typed of attach) {
    if (typed === '') throw wrongUsage('--attach is empty. Give it an image or a text file.');
    // With -C, the current folder may lie outside the workspace. A file that is there is the one that is meant.
    const meant = fs.existsSync(typed) ? path.resolve(typed) : typed;
    const inWorkspace = await unlessFails((await cli.paths()).parse(meant), 'invalid');
    if (inWorkspace === undefined) files.push(await outsideFile(typed));
    else if (fs.existsSync(meant) && fs.statSync(meant).isDirectory())
      attachments.push({ kind: 'folder', path: inWorkspace });
    else attachments.push({ path: inWorkspace });
  }
  return { attachments, files };
}

async function outsideFile(file: string): Promise<AttachedFile> {
  const bytes = await readOutside(file);
  // A pipe has no real path.
  const real = await fs.promises.realpath(file).catch(() => file);
  return { name: path.basename(file), sources: [path.resolve(file), real], bytes };
}

/** It may be a pipe, whose size shows only as it is read. */
async function readOutside(file: string): Promise<Uint8Array> {
  const most = limits.image.fileBytes;
  const bytes = await buffer(fs.createReadStream(file, { end: most })).catch((error: unknown) => {
    throw new GreenroomError('invalid', `Can't attach ${file} (${messageOf(error)}). Name a file that you can read.`);
  });
  if (bytes.length <= most) return bytes;
  throw new GreenroomError('invalid', `Can't attach ${file}: it is over ${sizeInWords(most)}. Attach a smaller one.`);
}
