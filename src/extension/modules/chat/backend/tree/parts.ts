import type { Staging } from '../vfs/overlay';
import type { Copies } from './copies';
import type { TreeLayout } from './layout';
import type { Manifest } from './manifest';
import type { Repositories } from './repositories';
import type { SharedFolders } from './shares';

/** What the operations on one tree work with. */
export interface TreeParts {
  readonly staging: Staging;
  readonly layout: TreeLayout;
  readonly manifest: Manifest;
  readonly copies: Copies;
  readonly shares: SharedFolders;
  readonly repositories: Repositories;
  /** The commands' temporary folder. */
  readonly temp: string;
}
