// Conversations of a folder that was renamed or moved.
import * as vscode from 'vscode';
import { l10n } from 'vscode';
import { notice } from '../../core/transcript/notices';
import type { Panel } from '../panel/panel';

const likely = ({ agent }: Panel) => agent.history.stranded().find((each) => each.likely);

/** Only a workspace with no history of its own is asked. The history view can do it at any time. */
export function offerLikelyHistory(panel: Panel): void {
  const { current } = panel;
  const stranded = current.session.conversation.branch.length === 0 && !current.banner && likely(panel);
  if (!stranded || panel.agent.history.list().length > 0) return;

  const text = l10n.t(
    'This folder seems to have moved from {0}. Conversations kept there: {1}.',
    stranded.root,
    stranded.count,
  );
  current.tell(notice('info', text, 'bringHistory'));
}

export function bringLikelyHistory(panel: Panel): void {
  const { history } = panel.agent;
  const stranded = likely(panel);
  if (stranded) history.adopt(stranded);
  panel.current.show(history.list()[0]?.id);
}

export async function bringHistory({ agent }: Panel): Promise<void> {
  const { history } = agent;
  const items = history.stranded().map((stranded) => ({
    label: stranded.root,
    description: l10n.t('Conversations: {0}', stranded.count),
    stranded,
  }));
  const picked = await vscode.window.showQuickPick(items, { title: l10n.t('Where was this folder before?') });
  if (picked) history.adopt(picked.stranded);
}
