import fs from 'node:fs/promises';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { parse, type ParseError } from 'jsonc-parser';
import * as z from 'zod';
import { GreenroomError } from '../../model/errors';

const workspaceFileSchema = z.object({
  folders: z.array(z.object({ name: z.string().optional(), path: z.string().optional(), uri: z.string().optional() })),
});

/** The local folders that a `.code-workspace` file lists, named as the editor names them. */
export async function readWorkspaceFile(file: string): Promise<{ name: string; path: string }[]> {
  const errors: ParseError[] = [];
  const text = (await fs.readFile(file, 'utf8')).replace(/^\uFEFF/, '');
  const parsed = workspaceFileSchema.safeParse(parse(text, errors, { allowTrailingComma: true }));
  if (errors.length > 0 || !parsed.success) {
    throw new GreenroomError('invalid', `Can't read the list of folders in ${file}. Open it in the editor to fix it.`);
  }
  return parsed.data.folders.flatMap((entry) => {
    const given = entry.path ?? (entry.uri?.startsWith('file:') ? fileURLToPath(entry.uri) : undefined);
    if (given === undefined) return [];
    const folder = path.resolve(path.dirname(file), given);
    return [{ name: entry.name ?? path.basename(folder), path: folder }];
  });
}
