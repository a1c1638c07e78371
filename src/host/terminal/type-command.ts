import * as vscode from 'vscode';
import { KEY_VARIABLES } from '../../core/model/providers';
import { typeableCommand } from '../../core/shell/terminal-text';

/** Hands a command to a normal terminal, typed but not run. `cwd` is absolute. */
export function typeIntoTerminal(command: string, cwd: string): void {
  // Always a new one: an open terminal may be running a program that would take the text as its input.
  const env = Object.fromEntries(KEY_VARIABLES.map((name) => [name, null]));
  const terminal = vscode.window.createTerminal({ cwd, env });
  terminal.show();
  terminal.sendText(typeableCommand(command, process.platform === 'win32' ? 'powershell' : 'bash'), false);
}
