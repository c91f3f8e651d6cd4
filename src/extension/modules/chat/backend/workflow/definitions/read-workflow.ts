import { getLocation, getNodeValue } from 'jsonc-parser';
import { GreenroomError } from '../../model/errors';
import { offsetInJson, parseJsonTree } from '../../project/json-tree';
import { lineNumberAt, withEnding } from '../../text/lines';
import { WorkflowMistake, quotedName } from './mistake';
import { parseYaml, type MistakeAt, type ParsedText } from './parse-yaml';
import { defineWorkflow, type Workflow } from './workflow';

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
