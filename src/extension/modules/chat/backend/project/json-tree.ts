import {
  findNodeAtLocation,
  parseTree,
  printParseErrorCode,
  type JSONPath,
  type Node,
  type ParseError,
} from 'jsonc-parser';

/** How a kind of file speaks of its mistakes. */
export interface MistakeWording {
  /** `problem` is a sentence without its full stop. */
  mistake(offset: number, problem: string): Error;
  /** The key at an offset, fit to be shown; empty if there is none. */
  keyAt(offset: number): string;
}

/** Parses JSON with comments and trailing commas. Undefined if `text` holds nothing but comments. */
export function parseJsonTree(text: string, wording: MistakeWording): Node | undefined {
  const errors: ParseError[] = [];
  try {
    const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    const [error] = errors;
    if (error) throw syntaxMistake(error, wording);
    if (tree) refuseRepeats(tree, wording);
    return tree;
  } catch (error) {
    throw error instanceof RangeError ? wording.mistake(0, 'the brackets are nested too deeply') : error;
  }
}

/** Where the key or item at `path` starts, or else the nearest one around it. */
export function offsetInJson(tree: Node | undefined, path: JSONPath): number {
  if (!tree) return 0;
  const node = findNodeAtLocation(tree, path);
  if (!node) return offsetInJson(tree, path.slice(0, -1));
  return (node.parent?.type === 'property' ? node.parent : node).offset;
}

function syntaxMistake({ error, offset }: ParseError, wording: MistakeWording): Error {
  const what = printParseErrorCode(error).replace(/\B[A-Z]/g, ' $&');
  const key = wording.keyAt(offset);
  return wording.mistake(offset, `this is not JSON (${what.toLowerCase()}${key && ` near ${key}`})`);
}

/** Of a repeated key, a reader may see one value while the other counts. */
function refuseRepeats({ type, children = [] }: Node, wording: MistakeWording): void {
  const names = new Set<unknown>();
  for (const child of children) {
    const name: unknown = child.children?.[0]?.value;
    if (type === 'object' && names.has(name)) {
      throw wording.mistake(child.offset, `${wording.keyAt(child.offset + 1)} is given twice`);
    }
    names.add(name);
    refuseRepeats(child, wording);
  }
}
