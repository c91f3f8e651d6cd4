import { readOutput, runCommand, stopCommand } from './commands';
import { createDirectory, deleteFile, editFile, listDir, moveFile, readFile, search, writeFile } from './files';
import { recall, recordDecision } from './history';
import type { Toolset } from './tool';

/** The tools that change nothing. */
export const readingTools: Toolset = [readFile, listDir, search, readOutput, recall];

/** All that an agent needs to change a project by itself. */
export const workingTools: Toolset = [
  ...[readFile, listDir, search, editFile, writeFile, moveFile, deleteFile, createDirectory],
  ...[runCommand, readOutput, stopCommand, recordDecision, recall],
];
