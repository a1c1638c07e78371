import fs from 'node:fs';
import path from 'node:path';
import type * as vscode from 'vscode';

type Name = 'open-conversation' | 'draft';

/** What a window remembers over a reload. Unlike `workspaceState` it is written at once, even while closing. */
export class WindowMemory {
  private readonly folder: string;

  constructor({ storageUri, globalStorageUri }: vscode.ExtensionContext) {
    this.folder = (storageUri ?? globalStorageUri).fsPath;
  }

  read(name: Name): string {
    try {
      return fs.readFileSync(path.join(this.folder, name), 'utf8');
    } catch {
      return '';
    }
  }

  write(name: Name, text: string): void {
    try {
      fs.mkdirSync(this.folder, { recursive: true });
      fs.writeFileSync(path.join(this.folder, name), text, { mode: 0o600 });
    } catch {
      // The window works on without it, and a full disk is reported when a message is saved.
    }
  }
}
