import * as vscode from 'vscode';
import { l10n } from 'vscode';
import type { Judgement } from '../../core/agent/action';
import type { Workspace } from '../../core/files/workspace';
import type { Judge } from '../../core/shell/judge/judge';
import { describeEffect } from '../../core/shell/judge/question';
import type { CommandRules, Rule } from './command-rules';

interface Parts {
  toolbox: () => Promise<{ judge: Judge }>;
  rules: CommandRules;
  workspace: Workspace;
  /** The conversation that is open in the panel. */
  conversationId: () => string | undefined;
}

const DEFAULT_SHELL = process.platform === 'win32' ? 'powershell' : 'bash';

/** Registers `bread.checkCommand` and `bread.manageRules`. */
export function registerRuleCommands(parts: Parts): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.commands.registerCommand('bread.checkCommand', (command?: unknown, shell?: unknown) =>
      checkCommand(parts, command, shell ?? DEFAULT_SHELL),
    ),
    vscode.commands.registerCommand('bread.manageRules', () => manageRules(parts)),
  );
}

async function checkCommand(
  { toolbox, rules, workspace, conversationId }: Parts,
  given: unknown,
  shell: unknown,
) {
  if (shell !== 'bash' && shell !== 'powershell') {
    throw new Error(l10n.t('The second argument of bread.checkCommand must be "bash" or "powershell".'));
  }
  if (given !== undefined && typeof given !== 'string') {
    throw new Error(l10n.t('The first argument of bread.checkCommand must be the command, as a string.'));
  }

  const prompt = l10n.t('Type a command to see how it would be judged. It will not be run.');
  const command = given ?? (await vscode.window.showInputBox({ prompt, placeHolder: 'npm test' }));
  if (command === undefined) return undefined;

  const { judge } = await toolbox();
  const judgement = await judge.judge(command, {
    shell,
    cwd: workspace.roots[0]?.path,
    allowed: rules.allowed(conversationId()),
    blocked: rules.blocked(),
  });
  const { verdict, programs, effects } = judgement;
  // None of the command's own text is shown, as a notification would turn parts of it into links.
  if (given === undefined) {
    void vscode.window.showInformationMessage(
      [describeVerdict(judgement), ...effects.map(describeEffect)].join(' '),
    );
  }
  return { verdict, programs, effects };
}

function describeVerdict(judgement: Judgement): string {
  switch (judgement.verdict) {
    case 'allow':
      return l10n.t('Your rules allow this command, so it would run without asking.');
    case 'ask':
      return l10n.t('You would be asked before this command runs.');
    case 'block':
      return judgement.refusal.summary;
  }
}

async function manageRules({ rules, conversationId }: Parts): Promise<void> {
  const items = rules
    .list(conversationId())
    .map((rule) => ({ label: rule.words, description: describeScope(rule), rule }));
  if (items.length === 0) {
    void vscode.window.showInformationMessage(
      l10n.t(
        'No command runs without asking. To add a rule, choose Always Allow… when you are asked about one.',
      ),
    );
    return;
  }

  const picked = await vscode.window.showQuickPick(items, {
    title: l10n.t('Commands That Run Without Asking'),
    placeHolder: l10n.t('Select the rules to remove'),
    canPickMany: true,
  });
  for (const { rule } of picked ?? []) await rules.remove(rule);
}

function describeScope({ scope }: Rule): string {
  switch (scope) {
    case 'conversation':
      return l10n.t('In this conversation');
    case 'workspace':
      return l10n.t('In this workspace');
    case 'everywhere':
      return l10n.t('Everywhere (bread.shell.allowed)');
  }
}
