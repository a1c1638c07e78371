import type { Tool } from '../agent/tool';
import type { FileAccess } from '../files/file-access';
import { deleteFile } from './delete-file';
import { diagnostics } from './diagnostics';
import { editFile } from './edit-file';
import { glob } from './glob';
import { grep } from './grep';
import { listDir } from './list-dir';
import { readFile } from './read-file';
import { writeFile } from './write-file';

export function fileTools(access: FileAccess): Tool[] {
  return [listDir, readFile, grep, glob, editFile, writeFile, deleteFile, diagnostics].map((tool) =>
    tool(access),
  );
}
