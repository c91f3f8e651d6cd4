/* What of a prompt is not the workspace's text: its images, and the files that come from elsewhere. */
import { sep } from 'node:path';
import { GreenroomError, unlessFails } from '../../../../../shared/errors';
import { limits } from '../../../../../shared/limits';
import { shortened } from '../../../../../shared/wording';
import { tokensInCharacters } from '../agents/context/tokens';
import { isImage, prepareImage } from '../agents/images/prepare-image';
import type { PreparedImage, StoredAttachment } from '../events/messages';
import { decodeText } from '../text/text-file';
import { hasSecretName, holdsPrivateKey, type SecretAccess } from '../vfs/secrets';
import type { VirtualFs } from '../vfs/virtual-fs';
import type { AttachedFile, Attachment, Prompt } from './views';

/** What the files of one message may bring. */
export interface AttachmentRules {
  readonly allowSecretFiles?: SecretAccess;
  /** Of each text. An image may take as many tokens. */
  readonly characters: number;
}

/** A prompt's files, sorted by their content. */
interface SortedFiles {
  readonly images: PreparedImage[];
  /** The texts from outside the workspace. */
  readonly texts: StoredAttachment[];
  /** The attachments that are no images, still to be read. */
  readonly others: Attachment[];
}

/** Prepares a prompt's images, those of the workspace as they are `staged`, and reads its files from elsewhere. */
export async function sortFiles(
  staged: VirtualFs,
  { attachments = [], files = [] }: Prompt,
  rules: AttachmentRules,
): Promise<SortedFiles> {
  const imageFiles = files.filter(({ bytes }) => isImage(bytes));
  const texts = files.filter((file) => !imageFiles.includes(file)).map((file) => textOf(file, rules));
  const others = [];
  for (const attachment of attachments) {
    // Whatever is wrong with an attachment is said when it is read as a text.
    const file =
      attachment.lines || attachment.kind
        ? undefined
        : await unlessFails(staged.readTextOr(attachment.path, isImage), 'invalid', 'not-found', 'refused');
    if (file && 'bytes' in file) imageFiles.push({ name: file.path, bytes: file.bytes });
    else others.push(attachment);
  }
  if (imageFiles.length > limits.image.perMessage) {
    throw new GreenroomError(
      'invalid',
      `A message can have ${limits.image.perMessage} images, and this has ${imageFiles.length}. Send the others in the next.`,
    );
  }
  const tokens = tokensInCharacters(rules.characters);
  const images = [];
  for (const file of imageFiles) images.push(await prepareImage(file.bytes, nameOf(file), tokens));
  return { images, texts, others };
}

/** The agent's tools can't reach the file, so it is sent whole or not at all. */
function textOf(file: AttachedFile, { allowSecretFiles, characters }: AttachmentRules): StoredAttachment {
  const name = nameOf(file);
  const names = [name, ...(file.sources ?? []).map((source) => source.replaceAll(sep, '/'))];
  if (allowSecretFiles !== true && (names.some(hasSecretName) || holdsPrivateKey(file.bytes))) {
    throw new GreenroomError(
      'refused',
      `${name} is likely to hold a secret, so it was not attached. Attach a copy without the secret, under another name.`,
    );
  }
  const text = decodeText(file.bytes);
  if (text === undefined)
    throw new GreenroomError('invalid', `${name} is neither a text nor an image. Convert it to one, and attach that.`);
  if (text.length <= characters) return { path: name, isOutside: true, text };
  throw new GreenroomError(
    'invalid',
    `${name} has ${text.length.toLocaleString('en-US')} characters, and ${characters.toLocaleString('en-US')} fit in this message. ` +
      'Attach a part of it, or copy it into the workspace, where the agent can read it in parts.',
  );
}

function nameOf({ name }: AttachedFile): string {
  return shortened(name.replace(/\p{Cc}/gu, ' '), limits.nameBytes);
}
