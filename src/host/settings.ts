// What the user has chosen. Settings that loosen approvals have machine scope, and the rest of the choices live in
// the extension's own state, so a repository can change neither.
import * as vscode from 'vscode';
import type { RuleStorage } from '../core/agent/rules';
import type { Settings } from '../core/create-agent';

export type Mode = 'readOnly' | 'ask' | 'autoEdits' | 'auto';

const READ_ONLY = 'readOnly';

const section = () => vscode.workspace.getConfiguration('bread');

export class UserSettings implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;

  private readonly listener = vscode.workspace.onDidChangeConfiguration((event) => {
    if (event.affectsConfiguration('bread')) this.changed.fire();
  });

  /** Settings take a while to be written, and a mode holds from the moment that it is chosen. */
  private saving: Mode | undefined;

  constructor(private readonly state: vscode.Memento) {}

  readonly read = (): Settings => {
    const settings = section();
    return {
      trusted: vscode.workspace.isTrusted,
      readOnly: this.state.get(READ_ONLY, false),
      autoEdits: this.saving ? this.saving !== 'ask' : settings.get('edits') === 'auto',
      autoCommands: (this.saving ?? settings.get('commands')) === 'auto',
      // A value that is not a boolean was meant to change the default.
      shellSyntax: settings.get('shell.syntax') === true,
      blockedPrograms: listIn(settings, 'shell.blocked'),
      writableFolders: listIn(settings, 'shell.sandbox.writable'),
      timeoutSeconds: positiveIn(settings, 'shell.timeoutSeconds'),
      maxSteps: Math.ceil(positiveIn(settings, 'maxSteps')),
      undoCommands: settings.get('undo.commands') !== false,
    };
  };

  get mode(): Mode {
    const { readOnly, autoCommands, autoEdits } = this.read();
    return readOnly ? 'readOnly' : autoCommands ? 'auto' : autoEdits ? 'autoEdits' : 'ask';
  }

  /** Read-only is the workspace's own, and lies over the settings. So leaving it gives the mode before it. */
  async setReadOnly(readOnly: boolean): Promise<void> {
    await this.state.update(READ_ONLY, readOnly);
    this.changed.fire();
  }

  async setMode(mode: Mode): Promise<void> {
    if (mode === 'readOnly') return this.setReadOnly(true);

    // Removing a setting would not do: in a remote window, the local one may say `auto` too.
    const set = (name: string, auto: boolean) =>
      section().update(name, auto ? 'auto' : 'ask', vscode.ConfigurationTarget.Global);
    this.saving = mode;
    try {
      await Promise.all([
        set('commands', mode === 'auto'),
        set('edits', mode !== 'ask'),
        this.setReadOnly(false),
      ]);
    } finally {
      if (this.saving === mode) this.saving = undefined;
      this.changed.fire();
    }
  }

  dispose(): void {
    this.listener.dispose();
    this.changed.dispose();
  }
}

/** Takes `globalState`, because `workspaceState` is not shared between windows on the same folder. */
export function ruleStorage(state: vscode.Memento): RuleStorage {
  const key = (name: string) => {
    const { workspaceFile, workspaceFolders } = vscode.workspace;
    return `${name}:${(workspaceFile ?? workspaceFolders?.[0]?.uri)?.toString() ?? ''}`;
  };
  return {
    // Format 1's rules stay under their own key, and count until the first change.
    read: () => state.get(key('rules')) ?? state.get(key('commandRules')),
    write: async (rules) => state.update(key('rules'), rules),
    readSetting: () => listIn(section(), 'shell.allowed'),
    writeSetting: async (commands) =>
      section().update('shell.allowed', commands, vscode.ConfigurationTarget.Global),
  };
}

/** VS Code underlines a value that is out of range but still hands it over. Here it counts as not set. */
function positiveIn(settings: vscode.WorkspaceConfiguration, name: string): number {
  const value = settings.get(name);
  return typeof value === 'number' && value > 0 ? value : (settings.inspect<number>(name)?.defaultValue ?? 0);
}

/** A value that is no list counts as the default, so that a slip in settings.json unblocks nothing. */
function listIn(settings: vscode.WorkspaceConfiguration, name: string): string[] {
  const value = settings.get<unknown>(name);
  const list = Array.isArray(value) ? value : (settings.inspect<unknown[]>(name)?.defaultValue ?? []);
  return list.filter((entry) => typeof entry === 'string');
}
