import { excerptOf } from '../agents/excerpt';
import { GreenroomError } from '../model/errors';
import { limits } from '../model/limits';
import { initialState } from '../model/run-state';
import type { InboxMessage } from '../model/work';
import type { SecretAccess } from '../vfs/secrets';
import type { Staging } from '../vfs/staging';
import { VirtualFs } from '../vfs/virtual-fs';
import type { Prompt } from './views';

/** The window of a run in another process is not known here, so what steers it must suit a small one. */
const STEERING_CHARACTERS = 8000;

/** A prompt as a message, with the text of its attachments as it is now, each within `characters`. */
export async function readPrompt(
  staging: Staging,
  session: string,
  { text, attachments = [] }: Prompt,
  {
    allowSecretFiles,
    characters = STEERING_CHARACTERS,
  }: { readonly allowSecretFiles?: SecretAccess; readonly characters?: number } = {},
): Promise<InboxMessage> {
  if (text.trim() === '') throw new GreenroomError('invalid', 'The message is empty. Say what the agent should do.');
  if (text.length > limits.promptCharacters) {
    throw new GreenroomError(
      'invalid',
      `The message is over ${limits.promptCharacters} characters. Put it in a file, and name that.`,
    );
  }
  return staging.transact(session, async (overlay) => {
    const staged = new VirtualFs(overlay, allowSecretFiles);
    const read = [];
    for (const { path, lines } of attachments) {
      // Selected lines are lines of the user's own file, whatever is staged on top of it.
      const source = lines ? new VirtualFs(await staging.open(initialState), allowSecretFiles) : staged;
      const file = await source.read(path);
      const excerpt = excerptOf(file.text, {
        offset: lines?.from,
        limit: lines && lines.to - lines.from + 1,
        characters,
      });
      // A response that is under way has not seen the attachment, so it only ever gives a first belief.
      if (overlay.seenFiles.at(file.path) === undefined)
        await staged.markRead(await staged.read(path).catch(() => file), excerpt.lines);
      read.push({ path: file.path, lines, text: excerpt.text });
    }
    return { result: { from: 'user', text, attachments: read } };
  });
}
