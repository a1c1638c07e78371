import type { Editor } from './editor';
import type { Workspace } from './workspace';

/** All that the file tools need from outside. */
export interface FileAccess {
  workspace: Workspace;
  editor: Editor;
  /** The path of the program, from `findRipgrep`. */
  ripgrep: string | undefined;
}
