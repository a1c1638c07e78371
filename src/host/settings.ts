import * as vscode from 'vscode';
import type { Permissions } from '../core/agent/action';
import type { ShellSettings } from '../core/tools/run-shell';
import type { CommandRules } from './approvals/command-rules';

const READ_ONLY = 'readOnly';

const section = () => vscode.workspace.getConfiguration('bread');

/** VS Code underlines a value that is out of range but still hands it over. Here it counts as not set. */
function positiveSetting(name: string): number {
  const value = section().get(name);
  return typeof value === 'number' && value > 0
    ? value
    : (section().inspect<number>(name)?.defaultValue ?? 0);
}

/** What the user has chosen. Settings that loosen approvals are machine-scoped, so no repository can. */
export class Settings {
  constructor(
    private readonly state: vscode.Memento,
    private readonly rules: CommandRules,
  ) {}

  get readOnly(): boolean {
    return this.state.get(READ_ONLY, false);
  }

  get maxSteps(): number {
    return Math.ceil(positiveSetting('maxSteps'));
  }

  get shell(): ShellSettings {
    return {
      timeoutSeconds: positiveSetting('shell.timeoutSeconds'),
      // A value that is not a boolean was meant to change the default.
      syntax: section().get('shell.syntax') === true,
    };
  }

  get undoCommands(): boolean {
    return section().get('undo.commands') !== false;
  }

  async toggleReadOnly(): Promise<void> {
    await this.state.update(READ_ONLY, !this.readOnly);
  }

  permissions(conversationId?: string): Permissions {
    return {
      trusted: vscode.workspace.isTrusted,
      readOnly: this.readOnly,
      autoEdits: section().get('edits') === 'auto',
      allowedCommands: this.rules.allowed(conversationId),
      blockedPrograms: this.rules.blocked(),
    };
  }
}
