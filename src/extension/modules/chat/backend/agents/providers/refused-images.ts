/* What a model or its server will not take of a request's images. They give way to a note, and the run goes on. */
import type { Message, RequestImage } from '../../events/messages';
import type { ModelRequest } from './model';
import { noImagesWording } from './servers';

const NOT_TAKEN = '[An image was left out, because this model takes no images. Tell the user.]';
const REFUSED = "[An image was left out, because the model's server refused it. If it matters, tell the user.]";

/**
 * A refusal seldom says which image is at fault, or how many are too many. So each one costs the older half of those that
 * were sent, and images that come later are tried afresh.
 */
export class RefusedImages {
  private readonly refused = new WeakSet<RequestImage>();

  constructor(private takesImages = true) {}

  /** `request` as it can be sent. */
  leaveOut(request: ModelRequest): ModelRequest {
    return { ...request, messages: request.messages.map((message) => this.leaveOutOf(message)) };
  }

  /** Learns from the `words` with which `sent` was refused. Says what is left out from now on, if it had any image. */
  learn(words: string, sent: ModelRequest): string | undefined {
    const images = sent.messages.flatMap((message) => (message.role === 'assistant' ? [] : (message.images ?? [])));
    if (images.length === 0) return undefined;
    if (noImagesWording.test(words)) {
      this.takesImages = false;
      return 'This model takes no images, so they are left out';
    }
    const older = images.slice(0, Math.ceil(images.length / 2));
    for (const image of older) this.refused.add(image);
    return images.length === 1
      ? 'The image is left out'
      : `Leaving out the oldest ${older.length} of ${images.length} images`;
  }

  private leaveOutOf(message: Message): Message {
    if (message.role === 'assistant' || !message.images) return message;
    const { images, ...rest } = message;
    const kept = images.filter((image) => this.takesImages && !this.refused.has(image));
    if (kept.length === images.length) return message;
    const notes = `\n${this.takesImages ? REFUSED : NOT_TAKEN}`.repeat(images.length - kept.length);
    const noted =
      rest.role === 'user' ? { ...rest, text: rest.text + notes } : { ...rest, output: rest.output + notes };
    return kept.length > 0 ? { ...noted, images: kept } : noted;
  }
}
