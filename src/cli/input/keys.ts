import { emitKeypressEvents, type Key } from 'node:readline';
import type { Readable } from 'node:stream';

/** Standard input. */
export type InputStream = Readable & {
  readonly fd?: number;
  readonly isTTY?: boolean;
  setRawMode?(isRaw: boolean): unknown;
};

/** What a person does at the keyboard. */
export interface KeyListener {
  /** Typed or pasted. It may hold line breaks. */
  onText(text: string): void;
  /** Any key that is not text, but for Enter. */
  onKey(key: Key): void;
  onEnter(): void;
  /** The terminal has gone. */
  onEnd(): void;
}

/**
 * Reads keys until the function that it returns is called. A line break in a paste is text, not Enter. Most terminals
 * mark a paste. In the others, it shows by more text arriving together with the line break.
 */
export function readKeys(input: InputStream, listener: KeyListener): () => void {
  let text = '';
  let isPasting = false;
  let endsInEnter = false;
  let previous: string | undefined;

  const handOver = (): void => {
    const [typed, isEntered] = [text, endsInEnter];
    [text, endsInEnter] = ['', false];
    if (typed !== '') listener.onText(typed);
    if (isEntered) listener.onEnter();
  };
  const onKeypress = (_: unknown, key: Key): void => {
    const { name, sequence = '' } = key;
    const endsCrLf = sequence === '\n' && previous === '\r';
    previous = sequence;
    if (endsCrLf) return;
    const isBreak = sequence === '\r' || sequence === '\n';
    if (name === 'paste-start' || name === 'paste-end') {
      handOver();
      isPasting = name === 'paste-start';
    } else if (isPasting) {
      text += isBreak ? '\n' : sequence;
    } else if (isBreak || !/\p{Cc}/u.test(sequence) || (sequence === '\t' && (text !== '' || endsInEnter))) {
      text += (endsInEnter ? '\n' : '') + (isBreak ? '' : sequence);
      endsInEnter = isBreak;
    } else {
      handOver();
      listener.onKey(key);
    }
  };
  const onChunkDecoded = (): void => {
    if (!isPasting) handOver();
  };
  const onEnd = (): void => listener.onEnd();

  emitKeypressEvents(input);
  // In this order, so that the keys of a chunk come before its end.
  input.on('keypress', onKeypress).on('data', onChunkDecoded).on('end', onEnd).on('error', onEnd).resume();
  return () =>
    input.off('keypress', onKeypress).off('data', onChunkDecoded).off('end', onEnd).off('error', onEnd).pause();
}
