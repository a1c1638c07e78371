import * as vscode from 'vscode';
import { KEY_VARIABLES } from '../../core/model/providers';
import { findShell } from '../../core/shell/find-shell';
import { typeableCommand } from '../../core/shell/terminal';

/** The shells that read a command of the agent's as its own shell does. */
const KINDRED = { bash: /(?:^|\/)(?:ba|z)sh$/, powershell: /(?:pwsh|powershell)\.exe$/i };

/** Hands a command to a normal terminal, typed but not run. `cwd` is absolute. */
export function typeIntoTerminal(command: string, cwd: string): void {
  void findShell(process.platform, process.env).then((shell) => {
    const kind = shell?.kind ?? 'bash';
    // The default may be Git Bash, cmd or fish, to which the same text means something else.
    const shellPath = KINDRED[kind].test(vscode.env.shell) ? undefined : shell?.path;
    const env = Object.fromEntries(KEY_VARIABLES.map((name) => [name, null]));
    // Always a new one: an open terminal may be running a program that would take the text as its input.
    const terminal = vscode.window.createTerminal({ cwd, env, shellPath });
    terminal.show();
    terminal.sendText(typeableCommand(command, kind), false);
  });
}
