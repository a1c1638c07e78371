import { t } from '@vscode/l10n';
import type { Action, Permissions, Refusal } from './action';
import type { Approval } from './approval';

export type Ruling =
  | { verdict: 'allow' }
  | { verdict: 'ask'; action: Approval['action'] }
  | { verdict: 'block'; refusal: Refusal };

/** The one place that decides whether an action happens, asks first, or is refused. */
export function gate(action: Action, { trusted, readOnly, autoEdits }: Permissions): Ruling {
  switch (action.kind) {
    case 'none':
      return { verdict: 'allow' };

    case 'read':
      return action.target.outside || action.target.secret
        ? { verdict: 'ask', action }
        : { verdict: 'allow' };

    case 'change': {
      if (!trusted) return untrusted();
      if (readOnly) return readOnlyMode();
      const { outside, secret, configures } = action.target;
      return autoEdits && !outside && !secret && !configures
        ? { verdict: 'allow' }
        : { verdict: 'ask', action };
    }

    case 'command': {
      const { judgement, folder } = action;
      if (judgement.verdict === 'block') return { verdict: 'block', refusal: judgement.refusal };
      if (!trusted) return untrusted();
      if (readOnly || folder.outside) {
        // No rule applies here, so none is offered.
        return {
          verdict: 'ask',
          action: { ...action, judgement: { ...judgement, verdict: 'ask', rule: undefined } },
        };
      }
      return judgement.verdict === 'allow' ? { verdict: 'allow' } : { verdict: 'ask', action };
    }
  }
}

const untrusted = (): Ruling => ({
  verdict: 'block',
  refusal: {
    text: 'Refused: the user has not trusted this workspace, so nothing can be run or changed. You can still read it.',
    summary: t('Refused: this workspace is not trusted'),
  },
});

const readOnlyMode = (): Ruling => ({
  verdict: 'block',
  refusal: {
    text: 'Refused: read-only mode is on. Describe the change instead of making it.',
    summary: t('Refused: read-only mode is on'),
  },
});
