import * as vscode from 'vscode';
import * as z from 'zod';
import type { Permissions } from '../core/agent/action';
import type { CommandRules } from './approvals/command-rules';

const READ_ONLY = 'readOnly';
const DEFAULT_MAX_STEPS = 50;

const section = () => vscode.workspace.getConfiguration('bread');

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
    return z.int().positive().catch(DEFAULT_MAX_STEPS).parse(section().get('maxSteps'));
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
