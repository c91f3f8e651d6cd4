import type { CallPiece } from './chunk';

/** A tool call, or as much of it as has come. */
export interface AssembledCall {
  readonly index: number | undefined;
  id: string;
  name: string;
  json: string;
  /** Gemini's. */
  signature: string | undefined;
}

/** Puts streamed tool calls together, without trusting ids and indexes to be there or to differ. */
export class CallAssembly {
  private readonly calls: AssembledCall[] = [];

  add(streamed: CallPiece): void {
    const piece = pieceOf(streamed);
    const call = this.latestLike(piece);
    if (!call) {
      this.calls.push(piece);
    } else if (repeats(call, piece)) {
      call.signature ??= piece.signature;
    } else if (startsAnother(call, piece)) {
      this.calls.push({ ...piece, name: piece.name || call.name });
    } else {
      call.id ||= piece.id;
      call.name ||= piece.name;
      call.json += piece.json;
      call.signature ??= piece.signature;
    }
  }

  whole(): AssembledCall[] {
    return this.calls
      .filter(({ name, json }) => name !== '' || json !== '')
      .map((call) => ({ ...call, name: call.name || 'unnamed' }));
  }

  private latestLike(piece: AssembledCall): AssembledCall | undefined {
    const candidates = this.calls.filter(({ index }) => piece.index === undefined || index === piece.index);
    return candidates.findLast(({ id }) => id !== '' && id === piece.id) ?? candidates.at(-1);
  }
}

function pieceOf({ index, id, function: called, extra_content: extra }: CallPiece): AssembledCall {
  const given = called?.arguments ?? '';
  const json = typeof given === 'string' ? given : JSON.stringify(given);
  const signature = extra?.google.thought_signature ?? undefined;
  return { index: index ?? undefined, id: id ?? '', name: called?.name?.trim() ?? '', json, signature };
}

/** Some servers send a call once more, whole, after its pieces. */
function repeats(call: AssembledCall, piece: AssembledCall): boolean {
  return (
    piece.id !== '' && piece.id === call.id && piece.name === call.name && piece.json === call.json && isJson(call.json)
  );
}

function startsAnother(call: AssembledCall, piece: AssembledCall): boolean {
  const differ = (a: string, b: string): boolean => a !== '' && b !== '' && a !== b;
  if (differ(call.name, piece.name)) return true;
  if (differ(call.id, piece.id) && call.name !== '' && piece.name !== '') return true;
  return piece.json.trimStart().startsWith('{') && isJson(call.json);
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
