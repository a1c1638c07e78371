import type { Permissions } from '../agent/action';
import type { Model } from '../agent/model';
import type { History } from '../conversation/history';
import type { Workspace } from '../files/workspace';
import type { Snapshots } from '../undo/snapshots';
import type { ActiveTurn, TurnSetting } from './active-turn';

/** What the sessions of one window are built from. Settings are functions, so that a change applies at once. */
export interface Services {
  history: History;
  workspace: Workspace;
  model(): Promise<Model>;
  /** Loaded on first use, since a conversation can be shown without it. */
  toolbox(): Promise<{
    startTurn(setting: TurnSetting, model: Promise<Model>): Promise<ActiveTurn>;
    snapshots(folder: string): Snapshots;
  }>;
  permissions(conversationId: string): Permissions;
  maxSteps(): number;
}
