/* Reading a workflow from YAML or JSON, with errors that name the line. */
import { getLocation, getNodeValue } from 'jsonc-parser';
import { isMap, isNode, isScalar, isSeq, parseDocument, visit, type Document, type YAMLError } from 'yaml';
import { GreenroomError } from '../../../../../shared/errors';
import { quotable } from '../../../../../shared/visible';
import { offsetInJson, parseJsonTree } from '../project/jsonc';
import { lineNumberAt, withEnding } from '../text/text-file';
import { defineWorkflow, quotedName, WorkflowMistake, type DataPath, type Workflow } from './workflow';

/** Where a root keeps its workflows. */
export const WORKFLOWS_PATH = '.greenroom/workflows';

/** Captures the name of a workflow in that of its file. */
export const WORKFLOW_FILE = /^([^.].*)\.(?:ya?ml|json)$/i;

const MAX_CHARACTERS = 100_000;

/** Parses and checks the text of the workflow at the workspace path `path`. An error names the line. */
export function readWorkflow(name: string, path: string, source: string): Workflow {
  if (source.length > MAX_CHARACTERS) {
    throw new GreenroomError(
      'misconfigured',
      `Can't use ${path}: it is over ${MAX_CHARACTERS} characters. Shorten it.`,
    );
  }
  const text = withEnding(source, '\n');
  const mistakeAt: MistakeAt = (offset, problem) =>
    new GreenroomError('misconfigured', `Can't use ${path}, line ${lineNumberAt(text, offset)}: ${problem}.`);
  const { data, offsetOf } = (/\.json$/i.test(path) ? parseJson : parseYaml)(text, mistakeAt);
  try {
    return defineWorkflow(name, data);
  } catch (error) {
    if (!(error instanceof WorkflowMistake)) throw error;
    const start = offsetOf(error.path);
    throw mistakeAt(Math.max(start, text.indexOf(error.excerpt ?? '', start)), error.message);
  }
}

function parseJson(text: string, mistake: MistakeAt): ParsedText {
  const keyAt = (offset: number): string => {
    const key = getLocation(text, offset).path.findLast((name) => typeof name === 'string' && name !== '');
    return key === undefined ? '' : quotedName(String(key));
  };
  const tree = parseJsonTree(text, { mistake, keyAt });
  return { data: tree && getNodeValue(tree), offsetOf: (path) => offsetInJson(tree, [...path]) };
}

const MAX_ALIASES = 100;
const MAX_ITEMS = 1000;
const MAX_DEPTH = 20;
const TOO_DEEP = 'this is nested too deeply';
const QUOTE_IT = 'Text that starts with *, {, ! or @, or has a colon and a space in it, needs quotes';

/** Makes the error for a problem at an offset. */
type MistakeAt = (offset: number, problem: string) => Error;

/** What a text holds, and where. */
interface ParsedText {
  readonly data: unknown;
  /** Where the key or item at `path` starts, or else the nearest one around it. */
  readonly offsetOf: (path: DataPath) => number;
}

/** Parses one YAML document. */
function parseYaml(text: string, mistakeAt: MistakeAt): ParsedText {
  // The library's own search for repeated keys takes quadratic time.
  const document = parseDocument(text, { schema: 'core', prettyErrors: false, uniqueKeys: false });
  const [error] = [...document.errors, ...document.warnings];
  if (error) throw mistakeAt(error.pos[0], describeSyntaxError(error));
  checkSize(document, mistakeAt);
  checkKeys(document, mistakeAt);
  return { data: dataOf(document, mistakeAt), offsetOf: (path) => offsetIn(document.contents, path) ?? 0 };
}

function describeSyntaxError({ code, message }: YAMLError): string {
  if (code === 'MULTIPLE_DOCS') return 'a second document starts here, and a file holds one workflow';
  if (code === 'RESOURCE_EXHAUSTION') return TOO_DEEP;
  const needsQuotes = ['BLOCK_AS_IMPLICIT_KEY', 'BAD_SCALAR_START', 'TAG_RESOLVE_FAILED', 'UNEXPECTED_TOKEN'].includes(
    code,
  );
  return `this is not YAML (${quotable(message, 100)})${needsQuotes ? `. ${QUOTE_IT}` : ''}`;
}

/** Aliases multiply the work of checking what they name, so that must be small. */
function checkSize(document: Document, mistakeAt: MistakeAt): void {
  visit(document, {
    Collection(_, node, ancestors) {
      if (ancestors.length > MAX_DEPTH) throw mistakeAt(startOf(node) ?? 0, TOO_DEEP);
      if (node.items.length > MAX_ITEMS) throw mistakeAt(startOf(node) ?? 0, `this has over ${MAX_ITEMS} items`);
    },
  });
}

function checkKeys(document: Document, mistakeAt: MistakeAt): void {
  visit(document, {
    Map(_, map) {
      const names = new Set<string>();
      for (const { key } of map.items) {
        // This is what YAML makes of `prompt: {{goal}}`.
        if (!isScalar(key)) throw mistakeAt(startOf(key) ?? 0, `a key must be a name. ${QUOTE_IT}`);
        const name = String(key.value);
        if (names.has(name)) throw mistakeAt(startOf(key) ?? 0, `${quotedName(name)} is given twice`);
        names.add(name);
      }
    },
  });
}

function dataOf(document: Document, mistakeAt: MistakeAt): unknown {
  const aliases: number[] = [];
  const tooMany = (): Error => mistakeAt(aliases.at(-1) ?? 0, 'the aliases repeat too much. Write the values out');
  visit(document, {
    Alias(_, alias) {
      const offset = startOf(alias) ?? 0;
      if (aliases.push(offset) > MAX_ALIASES) throw tooMany();
      if (!alias.resolve(document))
        throw mistakeAt(offset, `there is no anchor ${quotedName(alias.source)}. ${QUOTE_IT}`);
    },
  });
  try {
    return document.toJS({ maxAliasCount: MAX_ALIASES });
  } catch (error) {
    throw error instanceof ReferenceError ? tooMany() : error;
  }
}

function offsetIn(node: unknown, [step, ...rest]: DataPath): number | undefined {
  if (step === undefined) return startOf(node);
  if (isSeq(node)) return offsetIn(node.items[Number(step)], rest) ?? startOf(node);
  const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step) : undefined;
  if (!pair) return startOf(node);
  return rest.length === 0 ? startOf(pair.key) : offsetIn(pair.value, rest);
}

function startOf(node: unknown): number | undefined {
  return isNode(node) ? node.range?.[0] : undefined;
}
