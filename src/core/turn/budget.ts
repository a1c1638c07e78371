// How a model's window is shared out. The shares are chosen so that a window of 4K tokens still works.

/** For a step's results, where the model's window is not known. */
const USUAL_WINDOW = 128_000;

/** In tokens, but for `resultCharacters`. With no known window, only the provider's refusal limits a request. */
export function budgetOf(known: number | undefined) {
  const window = known ?? Infinity;
  return {
    /** A request may grow to this. The rest is for the reply. */
    request: window * 0.8,
    /** One tool result or attached file. */
    resultCharacters: Math.round(Math.min(Math.max(window * 0.35, MIN_RESULT_CHARACTERS), 40_000)),
    /** All the results of one reply. They fit beside a summary, so none is summarised unseen. */
    step: (known ?? USUAL_WINDOW) * 0.35,
    /** The latest entries, which compaction leaves as they are. */
    recent: Math.min(window * 0.15, 20_000),
    /** The user's earlier words, which it carries over. */
    quotes: Math.min(window * 0.2, 20_000),
    summary: Math.min(window * 0.1, 4_000),
    /** What is summarised in one request. */
    summaryInput: Math.min(window * 0.55, 200_000),
  };
}

export type Budget = ReturnType<typeof budgetOf>;

export const MIN_RESULT_CHARACTERS = 1_500;

/** Bytes of encoded images. The strictest of the large providers takes a request of 20 MB. */
export const IMAGE_BYTES = {
  request: 16_000_000,
  /** One message, or the results of one reply. */
  step: 12_000_000,
  recent: 4_000_000,
};
