/* Generates media/*.schema.json, with which editors complete and check the files in .greenroom/. */
import fs from 'node:fs';
import path from 'node:path';
import * as prettier from 'prettier';
import { require } from 'tsx/cjs/api';
import { root } from './project.mjs';

const backend = '../src/extension/modules/chat/backend';
const { configJsonSchema } = require(`${backend}/project/config-schema.ts`, import.meta.url);
const { workflowJsonSchema } = require(`${backend}/tasks/workflow.ts`, import.meta.url);

for (const [name, schema] of Object.entries({ config: configJsonSchema(), workflow: workflowJsonSchema() })) {
  const filepath = path.join(root, 'media', `${name}.schema.json`);
  const options = { ...(await prettier.resolveConfig(filepath)), filepath };
  fs.writeFileSync(filepath, await prettier.format(JSON.stringify(schema), options));
}
