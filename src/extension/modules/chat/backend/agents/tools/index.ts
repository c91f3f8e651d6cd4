import { createDirectory } from './create-directory';
import { deleteFile } from './delete-file';
import { editFile } from './edit-file';
import { listDir } from './list-dir';
import { moveFile } from './move-file';
import { readFile } from './read-file';
import { search } from './search';
import type { Tool } from './tool';
import { writeFile } from './write-file';

/** The tools that the model is offered. */
export const tools: readonly Tool[] = [
  readFile,
  listDir,
  search,
  editFile,
  writeFile,
  moveFile,
  deleteFile,
  createDirectory,
];

/** The tool of that name, if there is one. */
export function toolNamed(name: string): Tool | undefined {
  return tools.find((tool) => tool.name === name);
}
