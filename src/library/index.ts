/* What `import … from 'greenroom-agent'` gives. Every name here must keep working in every later release. */
export { SqlitePersistence, type PersistenceService } from '../extension/modules/chat/backend';
