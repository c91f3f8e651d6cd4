/* JSON with comments: parsing it strictly, finding a key's place in it, and changing one key. */
import {
  createScanner,
  findNodeAtLocation,
  parseTree,
  printParseErrorCode,
  stripComments,
  type JSONPath,
  type Node,
  type ParseError,
} from 'jsonc-parser';
import { indentOf, indentStep } from '../text/indentation';

/** How the errors of one kind of file are worded. */
interface MistakeWording {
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

/** With a repeated key, a person could read one value while the other one applies. */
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

/**
 * Sets `path`, or removes it for `undefined`, and leaves the rest as it is. `text` is valid JSONC with LF endings.
 * jsonc-parser's own `modify` moves a line's comment to the next key, drops comments on removal, and reformats.
 */
export function editJson(text: string, path: readonly string[], value: unknown): string {
  const root = parseTree(text, [], { allowTrailingComma: true });
  if (!root) return value === undefined ? text : editJson(`${text.replace(/[^\n]$/, '$&\n')}{}\n`, path, value);

  const node = findNodeAtLocation(root, [...path]);
  if (value === undefined) return node?.parent ? remove(text, node.parent) : text;
  if (node) return splice(text, node.offset, endOf(node), format(text, value, indentAt(text, node.offset)));

  const [parentPath, name] = [path.slice(0, -1), path.at(-1) ?? ''];
  const parent = findNodeAtLocation(root, parentPath);
  return parent?.type === 'object' ? insert(text, parent, name, value) : editJson(text, parentPath, { [name]: value });
}

function insert(text: string, object: Node, name: string, value: unknown): string {
  const last = object.children?.at(-1);
  const closing = endOf(object) - 1;
  const at = text.slice(0, closing).trimEnd().length;
  const outer = indentAt(text, object.offset);
  const indent = last && startsLine(text, last.offset) ? indentAt(text, last.offset) : outer + stepOf(text);
  const hasTrailingComma = last !== undefined && commaAfter(text, last) !== undefined;
  const property = `${JSON.stringify(name)}: ${format(text, value, indent)}${hasTrailingComma ? ',' : ''}`;

  let inserted: string;
  if (startsLine(text, closing))
    inserted = splice(text, lineEndAt(text, at), lineEndAt(text, at), `\n${indent}${property}`);
  else if (last) inserted = splice(text, at, at, ` ${property}`);
  else inserted = splice(text, at, closing, `\n${indent}${property}\n${outer}`);
  return last && !hasTrailingComma ? splice(inserted, endOf(last), endOf(last), ',') : inserted;
}

function remove(text: string, property: Node): string {
  const own = commaAfter(text, property);
  if (own !== undefined) return cut(splice(text, own, own + 1, ''), property);
  const previous = property.parent?.children?.at(-2);
  const comma = previous && commaAfter(text, previous);
  return comma === undefined ? cut(text, property) : splice(cut(text, property), comma, comma + 1, '');
}

/** Takes out `node` with the blanks after it, and its line if nothing else is there. */
function cut(text: string, node: Node): string {
  const end = endOf(node) + indentOf(text.slice(endOf(node))).length;
  const isAlone = startsLine(text, node.offset) && text[end] === '\n';
  return isAlone ? splice(text, lineStartAt(text, node.offset), end + 1, '') : splice(text, node.offset, end, '');
}

function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  const next = scanner.getTokenOffset();
  return text[next] === ',' ? next : undefined;
}

function format(text: string, value: unknown, indent: string): string {
  if (Array.isArray(value)) return `[${value.map((item) => JSON.stringify(item)).join(', ')}]`;
  return JSON.stringify(value, undefined, stepOf(text)).replaceAll('\n', `\n${indent}`);
}

function stepOf(text: string): string {
  return indentStep(stripComments(text).split('\n')) ?? '  ';
}

function indentAt(text: string, offset: number): string {
  return indentOf(text.slice(lineStartAt(text, offset), offset));
}

function startsLine(text: string, offset: number): boolean {
  return text.slice(lineStartAt(text, offset), offset).trim() === '';
}

function lineStartAt(text: string, offset: number): number {
  return text.lastIndexOf('\n', offset) + 1;
}

function lineEndAt(text: string, offset: number): number {
  return text.indexOf('\n', offset);
}

function endOf(node: Node): number {
  return node.offset + node.length;
}

function splice(text: string, start: number, end: number, inserted: string): string {
  return text.slice(0, start) + inserted + text.slice(end);
}
