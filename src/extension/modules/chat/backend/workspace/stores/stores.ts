/* Choosing where a workspace's history is kept. It needs no open workspace, since the present store may be out of reach. */
import type { WorkspaceQuery } from '../../registry/known-workspace';

/** What a person must see and agree to before a project's MCP config is used. */
export interface ConsentRequest {
  readonly file: string;
  /** What it would start. */
  readonly commands: readonly string[];
  readonly hash: string;
}

/** Which store a person wants for a workspace. */
export interface StoreRequest {
  readonly query: WorkspaceQuery;
  /** `sqlite`, `json[:FOLDER]`, `memory`, `postgres://…` or `mcp[:FILE]`. A relative path starts at `folder`. */
  readonly store: string;
  readonly folder: string;
  /** The host's own setting, as in `WorkspaceOptions`. */
  readonly setting?: string;
  /** Asks the person. Without it, or without a yes, a config that needs consent is refused. */
  consent?(request: ConsentRequest): Promise<boolean>;
}

/** Where a workspace's history is. */
export interface StoreView {
  /** The text that chooses it, without any password. */
  readonly store: string;
  /** A setting or GREENROOM_STORE overrides the workspace's own choice. */
  readonly overridden: boolean;
}

/** What a copy from one store to another did. */
export interface CopyOutcome {
  /** Sessions, their agents' and saved states. All were read back and compared. */
  readonly streams: number;
  readonly records: number;
  /** How many more the other store had already. */
  readonly others: number;
}
