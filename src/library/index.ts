/* What `import … from 'greenroom-agent'` gives. Every name here must keep working in every later release. */
export { FileSystemPersistence, SqlitePersistence, type PersistenceService, type StoreTarget } from './backend';
export { GreenroomError, type ErrorCode } from './errors';
