import { randomBytes } from 'node:crypto';
import type { ToolCall, Usage } from '../conversation/entries';
import { asCount, asFields, asList, asText, isFields, parseJson, type Fields } from '../text/json';
import { ThinkTags, type Piece } from './think-tags';

/** A reply's `opaque`: how its reasoning came, when not in `reasoning_content`. It is stored in the history. */
export interface ReasoningForm {
  field?: 'reasoning' | 'tags';
  /** OpenRouter's `reasoning_details`, which hold signatures. */
  details?: Fields[];
}

/** Puts a reply together from its chunks, in any provider's habits. */
export class Assembly {
  text = '';
  reasoning = '';
  finishReason = '';
  usage: Usage | undefined;
  /** What the provider says that the reply cost. */
  billed: number | undefined;
  readonly form: ReasoningForm = {};

  private readonly drafts: (ToolCall & { index: number | undefined })[] = [];
  private readonly tags = new ThinkTags((piece) => {
    if (piece.type === 'reasoning') this.form.field = 'tags';
    this.write(piece);
  });

  constructor(private readonly onPiece: (piece: Piece) => void) {}

  add(chunk: Fields): void {
    const choice = asFields(asList(chunk.choices)[0]);
    const delta = asFields(choice.delta);

    const [usual, other] = [asText(delta.reasoning_content), asText(delta.reasoning)];
    if (other && !usual) this.form.field = 'reasoning';
    this.write({ type: 'reasoning', text: usual || other });
    for (const detail of asList(delta.reasoning_details)) this.addDetail(asFields(detail));

    for (const part of asList(delta.content).map(asFields)) {
      this.write({ type: 'reasoning', text: joinText(part.thinking) });
    }
    this.tags.push(joinText(delta.content) + asText(delta.refusal));

    for (const fragment of asList(delta.tool_calls)) this.addToCall(asFields(fragment));
    this.finishReason =
      asText(choice.finish_reason).replace(/^(model_length|max_tokens)$/i, 'length') || this.finishReason;
    this.addUsage(asFields(chunk.usage ?? choice.usage ?? asFields(chunk.x_groq).usage));
  }

  /** Releases the text that was held back, and gives the calls with their arguments as they were written. */
  end(): ToolCall[] {
    this.tags.end();
    return this.drafts.map((draft) => {
      const blank = draft.arguments.trim() === '';
      const mayBeCut = this.finishReason === 'length' || (!this.finishReason && !blank);
      const cut = mayBeCut && !isWhole(draft);
      return {
        id: draft.id || `call_${randomBytes(12).toString('hex')}`,
        name: draft.name,
        arguments: blank && !cut ? '{}' : draft.arguments,
        ...(cut && { cut }),
        ...(draft.opaque !== undefined && { opaque: draft.opaque }),
      };
    });
  }

  private write(piece: Piece): void {
    if (!piece.text) return;
    this[piece.type] += piece.text;
    this.onPiece(piece);
  }

  private addToCall(fragment: Fields): void {
    const [id, index] = [asText(fragment.id), asCount(fragment.index)];
    const { name: givenName, arguments: given } = asFields(fragment.function);
    const name = asText(givenName);
    const written = isFields(given) ? JSON.stringify(given) : asText(given);
    if (!id && !name && !written && !fragment.extra_content) return;

    let draft = this.drafts.findLast(
      (each) => (index === undefined || each.index === index) && (!id || !each.id || each.id === id),
    );
    // With no id to tell them apart, a name after a finished call starts the next one.
    const next = draft && !id && name && (written || name !== draft.name) && isWhole(draft);
    if (!draft || next) this.drafts.push((draft = { id, index, name, arguments: '' }));

    draft.id ||= id;
    draft.name ||= name;
    draft.arguments += written;
    draft.opaque ??= fragment.extra_content ?? undefined;
  }

  /** A block of reasoning comes in pieces with its signature last, and has to go back whole. */
  private addDetail(detail: Fields): void {
    const details = (this.form.details ??= []);
    const last = details.at(-1);
    const field = detail.type === 'reasoning.summary' ? 'summary' : 'text';
    const continues = last?.type === detail.type && last?.index === detail.index && !('data' in detail);
    if (!last || !continues || last.signature) details.push({ ...detail });
    else Object.assign(last, detail, { [field]: asText(last[field]) + asText(detail[field]) });
  }

  private addUsage(usage: Fields): void {
    const input = asCount(usage.prompt_tokens);
    // Some servers send zeros where they did not count, and no request is empty.
    if (!input) return;
    const details = asFields(usage.prompt_tokens_details);
    const cached = asCount(usage.prompt_cache_hit_tokens ?? details.cached_tokens ?? usage.cached_tokens);
    this.usage = {
      input,
      cachedInput: Math.min(cached ?? 0, input),
      output: asCount(usage.completion_tokens) ?? 0,
    };
    this.billed = asCount(usage.cost);
  }
}

function isWhole(call: ToolCall): boolean {
  return call.arguments.trimEnd().endsWith('}') && isFields(parseJson(call.arguments));
}

/** A string, or the text in a list of parts. */
function joinText(content: unknown): string {
  return Array.isArray(content)
    ? content.map((part) => asText(asFields(part).text)).join('')
    : asText(content);
}
