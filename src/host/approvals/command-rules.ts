import * as v from 'valibot';
import * as vscode from 'vscode';
import { readAs } from '../../core/text/json';

export type Rule = { words: string } & (
  { scope: 'everywhere' } | { scope: 'workspace' } | { scope: 'conversation'; conversationId: string }
);

const savedRuleSchema = v.object({ words: v.string(), conversationId: v.optional(v.string()) });
type SavedRule = v.InferOutput<typeof savedRuleSchema>;

/** Old conversations are seldom opened again, so only their latest rules are kept. */
const MAX_CONVERSATION_RULES = 200;

/**
 * The user's lists of allowed and blocked commands. A repository can change neither: the settings have
 * machine scope, and the other rules live in the extension's own state.
 */
export class CommandRules {
  /** Takes `globalState`, because `workspaceState` is not shared between windows on the same folder. */
  constructor(private readonly state: vscode.Memento) {}

  allowed(conversationId?: string): string[] {
    return this.list(conversationId).map((rule) => rule.words);
  }

  blocked(): string[] {
    return setting('blocked');
  }

  /** The rules that apply in a conversation. */
  list(conversationId: string | undefined): Rule[] {
    const saved = this.saved().flatMap(({ words, conversationId: owner }): Rule[] => {
      if (owner === undefined) return [{ words, scope: 'workspace' }];
      return owner === conversationId ? [{ words, scope: 'conversation', conversationId }] : [];
    });
    return [...saved, ...setting('allowed').map((words): Rule => ({ words, scope: 'everywhere' }))];
  }

  async add(rule: Exclude<Rule, { scope: 'everywhere' }>): Promise<void> {
    const rules = [...this.savedWithout(rule), toSaved(rule)];
    const expired = rules.filter((each) => each.conversationId).slice(0, -MAX_CONVERSATION_RULES);
    await this.save(rules.filter((each) => !expired.includes(each)));
  }

  async remove(rule: Rule): Promise<void> {
    if (rule.scope !== 'everywhere') return this.save(this.savedWithout(rule));

    const left = setting('allowed').filter((words) => words !== rule.words);
    await vscode.workspace
      .getConfiguration('bread.shell')
      .update('allowed', left, vscode.ConfigurationTarget.Global);
  }

  private saved(): SavedRule[] {
    return readAs(v.array(savedRuleSchema), this.state.get(stateKey())) ?? [];
  }

  private savedWithout(rule: Rule): SavedRule[] {
    const { words, conversationId } = toSaved(rule);
    return this.saved().filter((each) => each.words !== words || each.conversationId !== conversationId);
  }

  private async save(rules: SavedRule[]): Promise<void> {
    await this.state.update(stateKey(), rules.length > 0 ? rules : undefined);
  }
}

function toSaved(rule: Rule): SavedRule {
  return {
    words: rule.words,
    conversationId: rule.scope === 'conversation' ? rule.conversationId : undefined,
  };
}

function stateKey(): string {
  const { workspaceFile, workspaceFolders } = vscode.workspace;
  return `commandRules:${(workspaceFile ?? workspaceFolders?.[0]?.uri)?.toString() ?? ''}`;
}

/** A value that is no list counts as the default, so that a slip in settings.json unblocks nothing. */
function setting(name: 'allowed' | 'blocked'): string[] {
  const settings = vscode.workspace.getConfiguration('bread.shell');
  const value = settings.get<unknown>(name);
  const list = Array.isArray(value) ? value : (settings.inspect<unknown[]>(name)?.defaultValue ?? []);
  return list.filter((entry) => typeof entry === 'string');
}
