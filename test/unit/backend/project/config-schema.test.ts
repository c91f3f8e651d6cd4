import assert from 'node:assert/strict';
import schema from '../../../../media/config.schema.json';
import { configJsonSchema } from '../../../../src/extension/modules/chat/backend/project/config-schema';

describe("The config's JSON schema", () => {
  it('is what scripts/config-schema.mjs would write now', () => {
    assert.deepEqual(schema, JSON.parse(JSON.stringify(configJsonSchema())));
  });
});
