/* The images of unsent messages. They are too large for the editor's memory of a draft, so each is a file named by its hash. */
import * as vscode from 'vscode';
import { GreenroomError } from '../../../../../shared/errors';
import { limits } from '../../../../../shared/limits';
import { isImage, Queue, type AttachedFile, type ImageView } from '../../backend';
import { reportError } from '../notifications';
import type { EditorWindow } from '../window';
import type { Drafts } from './drafts';

/** Takes images into drafts, and keeps their files for as long as a draft names them. */
export class DraftImages {
  private readonly folder: vscode.Uri;
  /** One thing at a time, so that images keep their order, and no file is swept before its draft names it. */
  private readonly work = new Queue();
  private readonly adding = new Set<Promise<void>>();

  /** `onChanged` runs when an image starts or stops being on its way into a draft. */
  constructor(
    private readonly window: EditorWindow,
    private readonly drafts: Drafts,
    private readonly onChanged: () => void,
  ) {
    this.folder = vscode.Uri.joinPath(window.storageUri, 'draft-images');
  }

  /** How many images are on their way. */
  get preparing(): number {
    return this.adding.size;
  }

  /** Adds an image to the draft of `owner()`, which is asked late, since a new chat may have become a session by then. */
  async add(file: AttachedFile, owner: () => string | undefined): Promise<void> {
    const added = this.work.add(async () => {
      if ((this.drafts.get(owner()).images?.length ?? 0) >= limits.image.perMessage) {
        const most = `a message can have ${limits.image.perMessage} images`;
        throw new GreenroomError('invalid', `${file.name} was not added: ${most}. Send it with the next one.`);
      }
      const { bytes, ...image } = await (await this.window.trustedWorkspace()).images.prepare(file);
      await vscode.workspace.fs.writeFile(this.fileOf(image.hash), bytes);
      this.drafts.addImage(owner(), image);
    });
    this.adding.add(added);
    this.onChanged();
    await added.finally(() => {
      this.adding.delete(added);
      this.onChanged();
    });
  }

  /** Waits for the images that are on their way. False if one was refused, which the user should see before sending. */
  async settled(): Promise<boolean> {
    return (await Promise.allSettled(this.adding)).every(({ status }) => status === 'fulfilled');
  }

  /** A draft's images, to send. */
  filesOf(images: readonly ImageView[] = []): Promise<AttachedFile[]> {
    return Promise.all(
      images.map(async ({ hash, name = 'Image' }) => {
        const bytes = await this.read(hash);
        if (bytes) return { name, bytes };
        throw new GreenroomError('not-found', `The draft's copy of ${name} is gone. Remove it, and add it again.`);
      }),
    );
  }

  /** The bytes of an image in a draft, or else in a conversation. */
  async bytes(hash: string): Promise<Uint8Array> {
    return (await this.read(hash)) ?? (await this.window.workspace()).images.bytes(hash);
  }

  /** Deletes the files that no draft names any more. */
  sweep(): void {
    const sweeping = this.work.add(async () => {
      const files = await vscode.workspace.fs.readDirectory(this.folder).then(undefined, () => []);
      const needed = this.drafts.imageHashes();
      for (const [hash] of files) if (!needed.has(hash)) await vscode.workspace.fs.delete(this.fileOf(hash));
    });
    sweeping.catch((error: unknown) => reportError(this.window.log, error));
  }

  private async read(hash: string): Promise<Uint8Array | undefined> {
    if (!this.drafts.imageHashes().has(hash)) return undefined;
    return vscode.workspace.fs.readFile(this.fileOf(hash)).then(undefined, () => undefined);
  }

  private fileOf(hash: string): vscode.Uri {
    return vscode.Uri.joinPath(this.folder, hash);
  }
}

/** The file at `uri`, if its content is an image. One that is past the limit is left for the backend to refuse. */
export async function imageAt(uri: vscode.Uri): Promise<AttachedFile | undefined> {
  const stat = await vscode.workspace.fs.stat(uri).then(undefined, () => undefined);
  if (!stat || (stat.type & vscode.FileType.File) === 0 || stat.size > limits.fileBytes) return undefined;
  const bytes = await vscode.workspace.fs.readFile(uri);
  const name = vscode.workspace.getWorkspaceFolder(uri)
    ? vscode.workspace.asRelativePath(uri)
    : uri.path.split('/').at(-1);
  return isImage(bytes) ? { name: name ?? 'Image', bytes } : undefined;
}
