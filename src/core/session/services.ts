import type { Permissions } from '../agent/action';
import type { Model } from '../agent/model';
import type { Tool } from '../agent/tool';
import type { History } from '../conversation/history';
import type { Workspace } from '../files/workspace';
import type { Snapshots } from '../undo/snapshots';

/** What the sessions of one window are built from. Settings are functions, so that a change applies at once. */
export interface Services {
  history: History;
  workspace: Workspace;
  tools: readonly Tool[];
  model(): Promise<Model>;
  describeShell(): Promise<string>;
  snapshots(folder: string): Snapshots;
  permissions(conversationId: string): Permissions;
  maxSteps(): number;
}
