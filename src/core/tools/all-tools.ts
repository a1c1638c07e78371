import type { Tool } from '../agent/tool';
import type { FileAccess } from '../files/editor';
import type { McpServers } from '../mcp/servers';
import type { ShellAccess } from '../shell/shell';
import type { Agent } from '../turn/turn';
import { deleteFile } from './delete-file';
import { diagnostics } from './diagnostics';
import { editFile } from './edit-file';
import { explore } from './explore';
import { glob } from './glob';
import { grep } from './grep';
import { listDir } from './list-dir';
import { mcp } from './mcp';
import { moveFile } from './move-file';
import { readFile } from './read-file';
import { renameSymbol } from './rename-symbol';
import { runShell } from './run-shell';
import { shellJob } from './shell-job';
import { symbols } from './symbols';
import { todo } from './todo';
import { webFetch } from './web-fetch';
import { writeFile } from './write-file';

type Access = FileAccess & { shell: ShellAccess; servers: McpServers; agent: () => Agent };
type MakeTool = (access: Access) => Tool;

const BASIC: MakeTool[] = [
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

const FURTHER: MakeTool[] = [moveFile, symbols, renameSymbol, webFetch, todo, explore, mcp];

/** A window of this many tokens or fewer gets only the basic tools. Its model is small, and so is its room. */
const SMALL_WINDOW = 16_384;

export function allTools(access: Access): Agent['tools'] {
  const basic = BASIC.map((make) => make(access));
  const all = [...basic, ...FURTHER.map((make) => make(access))];
  return (contextWindow = Infinity) => (contextWindow <= SMALL_WINDOW ? basic : all);
}
