import type { Tool } from '../agent/tool';
import type { FileAccess } from '../files/file-access';
import { deleteFile } from './delete-file';
import { diagnostics } from './diagnostics';
import { editFile } from './edit-file';
import { glob } from './glob';
import { grep } from './grep';
import { listDir } from './list-dir';
import { readFile } from './read-file';
import { runShell, type ShellAccess } from './run-shell';
import { shellJob } from './shell-job';
import { writeFile } from './write-file';

const TOOLS = [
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

export const allTools = (access: FileAccess & ShellAccess): Tool[] => TOOLS.map((tool) => tool(access));
