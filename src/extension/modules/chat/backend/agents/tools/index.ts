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
import { stopCommand } from './stop-command';
import type { Toolset } from './tool';
import { writeFile } from './write-file';

/** The tools that change nothing. */
export const readingTools: Toolset = [readFile, listDir, search, readOutput, recall];

/** All that an agent needs to change a project by itself. */
export const workingTools: Toolset = [
  ...[readFile, listDir, search, editFile, writeFile, moveFile, deleteFile, createDirectory],
  ...[runCommand, readOutput, stopCommand, recordDecision, recall],
];
