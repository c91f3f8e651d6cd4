/* Generates media/config.schema.json, with which editors complete and check .greenroom/config.json. */
import fs from 'node:fs';
import path from 'node:path';
import * as prettier from 'prettier';
import { require } from 'tsx/cjs/api';
import { root } from './project.mjs';

const { configJsonSchema } = require('../src/extension/modules/chat/backend/project/config-schema.ts', import.meta.url);

const filepath = path.join(root, 'media', 'config.schema.json');
const options = { ...(await prettier.resolveConfig(filepath)), filepath };
fs.writeFileSync(filepath, await prettier.format(JSON.stringify(configJsonSchema()), options));
