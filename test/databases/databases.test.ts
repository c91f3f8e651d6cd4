import { storeContract } from '../unit/backend/storage/store-contract';
import { dbhubTests } from './dbhub';
import { mongodbTests } from './mongodb';
import { databases } from './servers';
import { sharedTests } from './shared';

describe('the MCP store', () => {
  databases.serve();

  describe("on MongoDB's server", () => {
    storeContract((folder) => databases.open(folder, databases.mongodbServer(), databases.shared));
    sharedTests(
      'mongodb',
      () => databases.mongodbServer(),
      () => databases.mongodb,
    );
    mongodbTests();
  });

  describe('on DBHub', () => {
    storeContract((folder) => databases.open(folder, databases.dbhub(), databases.shared));
    sharedTests(
      'dbhub',
      () => databases.dbhub(),
      () => databases.postgres,
    );
    dbhubTests();
  });
});
