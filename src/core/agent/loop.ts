import { t } from '@vscode/l10n';
import { callKey, type Ending } from '../conversation/entries';
import { askModel } from './ask-model';
import { runCall } from './call';
import { RepeatedSteps } from './repetition';
import type { Turn } from './turn';

/** Asks the model, runs its calls, and repeats until it answers. Stop and failures are thrown. */
export async function runLoop(turn: Turn): Promise<Ending> {
  const steps = new RepeatedSteps();

  for (let step = 0; step < turn.maxSteps; step++) {
    await turn.deliverQueued();
    const reply = await askModel(turn);

    const results = [];
    for (const [index, call] of reply.calls.entries()) {
      const result = await runCall(turn, callKey(reply.id, index), call);
      turn.record(result);
      results.push(result.text);
    }
    turn.signal.throwIfAborted();

    if (reply.finish === 'stopped') return paused(t('Paused: the model kept repeating the same text.'));
    if (reply.finish === 'length') return paused(t("The reply was cut off at the model's output limit."));
    if (reply.calls.length === 0) return { status: 'done' };
    if (steps.repeatAfter(reply.calls, results)) {
      return paused(t('Paused: the model kept making the same call and getting the same result.'));
    }
  }
  return paused(t('Paused after {0} steps, the limit set in bread.maxSteps.', turn.maxSteps));
}

const paused = (message: string): Ending => ({ status: 'paused', message });
