import type { Memento } from 'vscode';
import type { Attachment, ImageView } from '../../backend';

/** A message that is not sent yet. */
export interface Draft {
  readonly text: string;
  readonly attachments: readonly Attachment[];
  /** `DraftImages` has their bytes. */
  readonly images?: readonly ImageView[];
  /** Whether to send it in plan mode, if the user has chosen otherwise than the session is. */
  readonly plan?: boolean;
}

const empty: Draft = { text: '', attachments: [] };

/** One draft for each session, and one for the new chat (`undefined`), kept over a reload. */
export class Drafts {
  constructor(
    private readonly memory: Pick<Memento, 'get' | 'keys' | 'update'>,
    private readonly onSaveFailed: (error: unknown) => void,
  ) {}

  get(session: string | undefined): Draft {
    return this.memory.get(keyOf(session), empty);
  }

  has(session: string): boolean {
    return this.memory.get(keyOf(session)) !== undefined;
  }

  type(session: string | undefined, text: string): void {
    this.save(session, { ...this.get(session), text });
  }

  chooseMode(session: string | undefined, plan: boolean | undefined): void {
    this.save(session, { ...this.get(session), plan });
  }

  attach(session: string | undefined, attachment: Attachment): void {
    const draft = this.get(session);
    if (!hasAttachment(draft.attachments, attachment))
      this.save(session, { ...draft, attachments: [...draft.attachments, attachment] });
  }

  detach(session: string | undefined, index: number): void {
    const draft = this.get(session);
    this.save(session, { ...draft, attachments: draft.attachments.toSpliced(index, 1) });
  }

  addImage(session: string | undefined, image: ImageView): void {
    const draft = this.get(session);
    const { images = [] } = draft;
    if (!images.some(({ hash }) => hash === image.hash)) this.save(session, { ...draft, images: [...images, image] });
  }

  removeImage(session: string | undefined, hash: string): void {
    const draft = this.get(session);
    this.save(session, { ...draft, images: draft.images?.filter((image) => image.hash !== hash) });
  }

  /** The images of all the drafts. */
  imageHashes(): Set<string> {
    const keys = this.memory.keys().filter((key) => key.startsWith(keyOf('')));
    return new Set(keys.flatMap((key) => this.memory.get(key, empty).images ?? []).map(({ hash }) => hash));
  }

  /** Hands the new chat's draft to the session that was made for it. False if `session` has a draft, and so is not new. */
  adopt(session: string): boolean {
    if (this.has(session)) return false;
    this.save(session, this.get(undefined));
    this.save(undefined, empty);
    return true;
  }

  /** Takes out what was sent, and keeps what was added while it was being stored. */
  removeSent(session: string | undefined, sent: Draft): void {
    const { text, attachments, ...rest } = this.get(session);
    this.save(session, {
      ...rest,
      text: text.startsWith(sent.text) ? text.slice(sent.text.length) : text,
      attachments: attachments.filter((attachment) => !hasAttachment(sent.attachments, attachment)),
    });
    for (const { hash } of sent.images ?? []) this.removeImage(session, hash);
  }

  forget(session: string): void {
    this.save(session, empty);
  }

  private save(session: string | undefined, draft: Draft): void {
    const isEmpty =
      draft.text === '' && draft.attachments.length === 0 && !draft.images?.length && draft.plan === undefined;
    this.memory.update(keyOf(session), isEmpty ? undefined : draft).then(undefined, this.onSaveFailed);
  }
}

/** Tells whether the same lines of the same file are among `attachments`. */
export function hasAttachment(attachments: readonly Attachment[], attachment: Attachment): boolean {
  const identityOf = ({ kind, path, lines, text }: Attachment): string =>
    JSON.stringify([kind, path, lines?.from, lines?.to, text]);
  return attachments.some((other) => identityOf(other) === identityOf(attachment));
}

function keyOf(session: string | undefined): string {
  return `chat.draft.${session ?? 'new'}`;
}
