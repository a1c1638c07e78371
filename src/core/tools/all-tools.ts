import type { Tool } from '../agent/tool';
import type { FileAccess } from '../files/file-access';
import type { ShellAccess } from '../shell/shell';
import { deleteFile } from './delete-file';
import { diagnostics } from './diagnostics';
import { editFile } from './edit-file';
import { glob } from './glob';
import { grep } from './grep';
import { listDir } from './list-dir';
import { readFile } from './read-file';
import { runShell } from './run-shell';
import { shellJob } from './shell-job';
import { writeFile } from './write-file';

type Access = FileAccess & { shell: ShellAccess };

const BASIC: ((access: Access) => Tool)[] = [
  listDir,
  readFile,
  grep,
  glob,
  editFile,
  writeFile,
  deleteFile,
  diagnostics,
  runShell,
  shellJob,
];

export function allTools(access: Access): (contextWindow: number | undefined) => readonly Tool[] {
  const basic = BASIC.map((tool) => tool(access));
  return () => basic;
}
