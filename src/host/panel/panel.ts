import { notice } from '../../core/transcript/notices';
import type { Parts } from '../parts';
import type { CurrentConversation } from './current-conversation';
import type { PanelRenderer } from './renderer';
import type { PanelView } from './view';

export interface Panel extends Parts {
  view: PanelView;
  current: CurrentConversation;
  renderer: PanelRenderer;
}

/** Runs something that the user asked for, and shows what went wrong in the banner. */
export async function attempt(panel: Panel, work: () => unknown): Promise<void> {
  try {
    await work();
  } catch (error) {
    panel.log.fault(error);
    panel.current.tell(notice('error', error instanceof Error ? error.message : String(error)));
    await panel.view.reveal({ focus: false });
  }
}
