/* What the entry points use of the backend. It is bundled once for them all, so that they share one `GreenroomError`. */
export {
  AgentItems,
  checkedId,
  FileSystemPersistence,
  LangGraphStore,
  GreenroomError,
  openFrameworkSessions,
  SqlitePersistence,
  type ChannelValue,
  type CheckpointKey,
  type FoundCheckpoint,
  type GraphCheckpoint,
  type ListedCheckpoint,
  type PersistenceService,
  type FrameworkSessions,
} from '../extension/modules/chat/backend';
