import * as vscode from 'vscode';
import type { Workspace } from '../../core/files/workspace';
import { MAX_MENTIONS, type Mention } from '../../protocol';
import { mentionAt } from '../mentions';

/** The files, folders and selections that the user attached in Chat. */
export async function mentionsIn(
  { references }: vscode.ChatRequest,
  workspace: Workspace,
): Promise<Mention[]> {
  const places = references
    // Chat adds instruction files of its own. AGENTS.md reaches the model already.
    .filter(({ id }) => !id.startsWith('vscode.prompt.') && !id.startsWith('vscode.instructions'))
    .flatMap(({ value }): { uri: vscode.Uri; range?: vscode.Range }[] => {
      if (value instanceof vscode.Location) return [value];
      return value instanceof vscode.Uri ? [{ uri: value }] : [];
    })
    .filter(({ uri }) => uri.scheme === 'file');

  // Chat lists them last first, and may list the selection twice: as attached, and as the editor's own.
  const mentions = await Promise.all(
    places.reverse().map(({ uri, range }) => mentionAt(workspace, uri, range)),
  );
  return [...new Map(mentions.map((each) => [JSON.stringify(each), each])).values()].slice(0, MAX_MENTIONS);
}
