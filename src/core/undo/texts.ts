import { t } from '@vscode/l10n';
import type { FileState } from '../conversation/file-change';
import { decodeText } from '../files/encoding';

/** A state as text for the diff editor. What is not text is described in a line. */
export async function textOf(
  state: FileState,
  read: (hash: string) => Promise<Buffer>,
  encoding: string,
): Promise<string> {
  switch (state.kind) {
    case 'absent':
      return '';
    case 'buffer':
      return String(await read(state.hash));
    case 'file': {
      const bytes = await read(state.hash);
      return (await decodeText(bytes, encoding))?.text ?? t('(A binary file of {0} bytes)', bytes.length);
    }
    case 'link':
      return t('(A link to {0})', state.to);
    case 'folder':
      return t('(A folder)');
    case 'unkept':
      return t('(No copy was kept)');
  }
}
