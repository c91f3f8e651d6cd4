/*
 * A saved state's stream has one record per save: the whole state, or a delta of an earlier record's.
 *
 * 1. A delta's base is chosen by `skipBase`, so reading a state follows a short chain however often it was saved.
 * 2. A base is read from the store, never remembered, so no delta is of a record that was deleted or lost meanwhile.
 */
import * as z from 'zod';
import { deltaSchema } from '../../model/delta';
import { GreenroomError, hasCode } from '../../model/errors';
import { limits } from '../../model/limits';
import { sizeInWords } from '../../model/wording';
import type { NewRecord, StateStore, StoredRecord } from '../../storage/state-store';
import { exactJson } from '../exact-json';
import { applyDelta, deltaBetween, skipBase } from './delta';

/** A state as text. A string is its own, as escaping it again in each delta would swell it. */
export interface StateText {
  readonly text: string;
  readonly isString: boolean;
}

const changeSchema = z.object({ base: z.int().positive(), isString: z.boolean(), delta: deltaSchema });

/** Throws unless `state` would come back equal. */
export function textOfState(state: unknown): StateText {
  const isString = typeof state === 'string';
  const text = isString ? state : exactJson(state);
  if (Buffer.byteLength(text) <= limits.savedStateBytes) return { text, isString };
  const limit = sizeInWords(limits.savedStateBytes);
  throw new GreenroomError('refused', `Can't save: the state is over ${limit}. Save it in smaller parts.`);
}

/** The versions of the state that its program calls `id`. */
export class StateVersions {
  constructor(
    private readonly store: StateStore,
    private readonly stream: string,
    private readonly id: string,
  ) {}

  /** The last one, or null. */
  async load(): Promise<unknown> {
    const head = await this.store.head(this.stream);
    if (!head) return null;
    const { text, isString } = await this.textAt(head.position);
    return isString ? text : this.parsed(text);
  }

  /** The caller is the only writer. */
  async save(state: StateText): Promise<void> {
    const expected = (await this.store.head(this.stream))?.position ?? 0;
    const change = expected === 0 ? undefined : await this.changeFrom(skipBase(expected) + 1, state);
    const record = change ?? { type: 'state', data: state.isString ? JSON.stringify(state.text) : state.text };
    const at = Date.now();
    await this.store.append({
      id: this.stream,
      kind: 'saved-state',
      expected,
      updatedAt: at,
      summary: '{}',
      records: [{ ...record, version: 1, at }],
      blobs: [],
    });
  }

  /** Undefined if the whole state is no larger, or the base can't be read. */
  private async changeFrom(
    base: number,
    { text, isString }: StateText,
  ): Promise<Pick<NewRecord, 'type' | 'data'> | undefined> {
    try {
      const data = JSON.stringify({ base, isString, delta: deltaBetween((await this.textAt(base)).text, text) });
      return data.length < text.length ? { type: 'change', data } : undefined;
    } catch (error) {
      if (hasCode(error, 'damaged', 'too-new')) return undefined;
      throw error;
    }
  }

  private async textAt(position: number): Promise<StateText> {
    const changes: z.infer<typeof changeSchema>[] = [];
    let record = await this.recordAt(position);
    while (record.type === 'change') {
      const change = changeSchema.safeParse(this.parsed(record.data)).data;
      if (!change || change.base >= record.position) throw this.lost();
      changes.push(change);
      record = await this.recordAt(change.base);
    }
    const isString = record.data.startsWith('"');
    return changes.reduceRight<StateText>(
      (base, change) => ({ text: applyDelta(base.text, change.delta), isString: change.isString }),
      { text: isString ? String(this.parsed(record.data)) : record.data, isString },
    );
  }

  private async recordAt(position: number): Promise<StoredRecord> {
    const [record] = await this.store.read(this.stream, { after: position - 1, through: position });
    if (!record || record.type === 'lost') throw this.lost();
    if (record.version === 1 && (record.type === 'state' || record.type === 'change')) return record;
    throw new GreenroomError('too-new', `${this.id} was saved by a newer release. Update greenroom-agent to load it.`);
  }

  private parsed(text: string): unknown {
    try {
      return JSON.parse(text);
    } catch {
      throw this.lost();
    }
  }

  private lost(): GreenroomError {
    return new GreenroomError(
      'damaged',
      `The last state of ${this.id} was lost to damage. Save it again or delete it.`,
    );
  }
}
