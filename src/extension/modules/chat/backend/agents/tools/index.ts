import type { ToolDeclaration } from '../providers/model';
import { createDirectory } from './create-directory';
import { deleteFile } from './delete-file';
import { editFile } from './edit-file';
import { listDir } from './list-dir';
import { moveFile } from './move-file';
import { readFile } from './read-file';
import { readOutput } from './read-output';
import { recall } from './recall';
import { recordDecision } from './record-decision';
import { runCommand } from './run-command';
import { search } from './search';
import type { Procedure, Tool } from './tool';
import { writeFile } from './write-file';

/** All that the model can call. */
export const tools: readonly (Tool | Procedure)[] = [
  ...[readFile, listDir, search, editFile, writeFile, moveFile, deleteFile, createDirectory],
  ...[runCommand, readOutput, recordDecision, recall],
];

/** The tools as a request declares them. */
export const toolDeclarations: readonly ToolDeclaration[] = tools.map(({ name, description, inputSchema }) => ({
  name,
  description,
  inputSchema,
}));

/** The tool of that name, if there is one. */
export function toolNamed(name: string): Tool | Procedure | undefined {
  return tools.find((tool) => tool.name === name);
}
