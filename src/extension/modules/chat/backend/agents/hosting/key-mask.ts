/* Keeps the keys in a hosted agent's environment out of what it sends, and so out of the store. */
import type { AnyMessage } from '@agentclientprotocol/sdk';
import * as z from 'zod';
import { pathFilter, type PathFilter } from '../../tree/layout';

const SECRET_VARIABLE = /(KEY|TOKEN|SECRET|PASSWORD)$/i;
/** A shorter value may be part of any text by chance. */
const LEAST_SECRET_LENGTH = 10;
const MASK = '***';

const chunkSchema = z.looseObject({
  jsonrpc: z.literal('2.0'),
  method: z.literal('session/update'),
  params: z.looseObject({
    update: z.looseObject({
      sessionUpdate: z.enum(['agent_message_chunk', 'agent_thought_chunk']),
      content: z.looseObject({ type: z.literal('text'), text: z.string() }),
    }),
  }),
});
type Chunk = z.infer<typeof chunkSchema>;

/** Masks the keys of one process. */
export class KeyMask {
  private readonly keys: readonly string[];
  private readonly words: PathFilter;
  /** The chunk whose end `words` may be holding back. */
  private last?: Chunk;

  constructor(env: NodeJS.ProcessEnv) {
    this.keys = Object.entries(env).flatMap(([name, value = '']) =>
      SECRET_VARIABLE.test(name) && value.length >= LEAST_SECRET_LENGTH ? value : [],
    );
    this.words = pathFilter(new Map(this.keys.map((key) => [key, MASK])));
  }

  /** A whole text without the keys. */
  masked(text: string): string {
    return this.keys.reduce((rest, key) => rest.replaceAll(key, MASK), text);
  }

  /**
   * The messages to deliver for `message`. A model streams a key in several chunks, so the end of one that may start a
   * key waits for the next message.
   */
  pass(message: AnyMessage): AnyMessage[] {
    const { last, words } = this;
    const chunk = chunkSchema.safeParse(message).data;
    const goesOn = chunk?.params.update.sessionUpdate === last?.params.update.sessionUpdate;
    const rest = last && !goesOn ? withText(last, words.end()) : [];
    this.last = chunk;
    return [...rest, ...(chunk ? withText(chunk, words.push(chunk.params.update.content.text)) : [message])];
  }
}

function withText(chunk: Chunk, text: string): AnyMessage[] {
  const { update } = chunk.params;
  const params = { ...chunk.params, update: { ...update, content: { ...update.content, text } } };
  return text === '' ? [] : [{ ...chunk, params }];
}
