import fs from 'node:fs/promises';
import path from 'node:path';
import { parse } from 'jsonc-parser';
import * as z from 'zod';
import { readTextOrEmpty } from './small-file';

/** What a file at the top of a project tells of its stack. */
const MARKERS: readonly (readonly [RegExp, string])[] = [
  [/^tsconfig\.json$/, 'TypeScript'],
  [/^package\.json$/, 'Node.js'],
  [/^(pyproject\.toml|requirements\.txt|setup\.py)$/, 'Python'],
  [/^Cargo\.toml$/, 'Rust'],
  [/^go\.mod$/, 'Go'],
  [/^pom\.xml$/, 'Maven'],
  [/^build\.gradle(\.kts)?$/, 'Gradle'],
  [/\.(slnx?|[cf]sproj)$/, '.NET'],
  [/^Gemfile$/, 'Ruby'],
  [/^composer\.json$/, 'PHP'],
  [/^Package\.swift$/, 'Swift'],
  [/^CMakeLists\.txt$/, 'CMake'],
];

const FRAMEWORKS = new Map([
  ['react', 'React'],
  ['next', 'Next.js'],
  ['vue', 'Vue'],
  ['svelte', 'Svelte'],
  ['@angular/core', 'Angular'],
  ['express', 'Express'],
]);

const packages = z.record(z.string(), z.unknown()).optional();
const manifestSchema = z.object({ name: z.string().optional(), dependencies: packages, devDependencies: packages });

/** The template that a new project starts with. */
export const examplePrompt = {
  name: 'critique',
  text: `---
description: Review code and report what is wrong
---

Review {{input=the project}}, looking for {{focus=bugs and missing tests}}.
Change nothing. List what you find, worst first, each with its file and line.
`,
};

/** A first config for the project in `folder`, with its name and stack guessed. */
export async function starterConfig(folder: string): Promise<string> {
  const read = (name: string): Promise<string> => readTextOrEmpty(path.join(folder, name));
  const manifest = manifestSchema.safeParse(parse(await read('package.json'))).data;
  const toml = `${await read('pyproject.toml')}\n${await read('Cargo.toml')}`;
  const name = manifest?.name ?? /^name\s*=\s*["'](.+?)["']/m.exec(toml)?.[1] ?? path.basename(folder);

  const files = await fs.readdir(folder);
  const stack = [
    ...MARKERS.filter(([marker]) => files.some((file) => marker.test(file))).map(([, tool]) => tool),
    ...Object.keys({ ...manifest?.dependencies, ...manifest?.devDependencies }).flatMap((n) => FRAMEWORKS.get(n) ?? []),
  ];
  return `// Greenroom's config for this project. Commit it, and keep API keys out of it.
{
  // The agent is told these three. The scenario says what the project is for, and what matters in it.
  "projectName": ${JSON.stringify(name)},
  "scenario": "",
  "techStack": [${stack.map((tool) => JSON.stringify(tool)).join(', ')}],
  // For example "maxSteps": 50, or "verify": "npm test". A model, a server or a command needs each user's consent.
  "settings": {}
}
`;
}
