// How a model's window is shared out. The shares are chosen so that a window of 4K tokens still works.
import { estimateTokens } from '../conversation/tokens';
import { INSTRUCTIONS } from './system-prompt';
import type { Tool } from './tool';

/** In tokens, but for `resultCharacters`. With no known window, only the provider's refusal sets a limit. */
export function budgetOf(window = Infinity) {
  return {
    /** A request may grow to this. The rest is for the reply. */
    request: window * 0.8,
    /** One tool result or attached file. */
    resultCharacters: Math.round(Math.min(Math.max(window * 0.35, 1_500), 40_000)),
    /** The latest entries, which compaction leaves as they are. */
    recent: Math.min(window * 0.15, 20_000),
    /** The user's earlier words, which it carries over. */
    quotes: Math.min(window * 0.08, 8_000),
    summary: Math.min(window * 0.1, 4_000),
    /** What is summarised in one request. */
    summaryInput: Math.min(window * 0.55, 200_000),
  };
}

/** What every request holds before any message. */
export function fixedTokens(tools: readonly Tool[]): number {
  return tools.reduce((sum, tool) => sum + tool.tokens, estimateTokens(INSTRUCTIONS));
}
