// Each model family writes its calls in a markup of its own, which a server is meant to turn into real calls.
// When the server fails to, the markup arrives as text.
import { isFields, parseJson } from '../text/json';

/** The start of a call with enough of its inside that a mention of the tag alone is none. */
const OPENINGS = [
  // DeepSeek from V3.2
  /<[｜|\s]+DSML[｜|\s]+\w+(?:>\s*<| name=)/,
  // Earlier DeepSeek, Kimi, Step
  /<[｜|]\s*tool[▁_]calls?[▁_](?:section_)?begin\s*[｜|]>\s*[\w.:-]*\s*</,
  // Hermes, Qwen, GLM, MiniMax, Seed, LongCat, Hunyuan, Claude, Nemotron
  /<(?:\w+[:_])?(?:tool_?calls?|function_?calls?|tool_use)>\s*(?:[{[]|<\w|[\w.-]+\s*(?:[({]|<arg_|<tool_sep)|[\w.-]+\n?<\/)/,
  /<(?:\w+:)?(?:invoke|tool_call|function) name="[\w.-]+">\s*[<{]/,
  // Qwen Coder, Llama
  /<function=[\w.-]+>\s*[<{]/,
  // Mistral
  /\[TOOL_CALLS?\]\s*[\w.-]*[[{]/,
  // Llama, Gemma, Granite, Phi, Command, Liquid, InternLM
  /<(?:\|(?:python_tag|python_start|tool_calls?|tool_call_start|start_action|action_start)\|?|start_function_call)>\s*[\w.:-]*[<{[(]/,
  // gpt-oss
  /(?:<\|start\|>assistant\s*)?(?:<\|channel\|>\w+ )?to=functions\.[\w.-]+\s*(?:<\||json|\{)/,
];

const CLOSING = /(?:<\/|<[｜|]|<end_|<tool_call\||\[\/)[^<>[\]\n]*[>\]]/g;
const CLOSES_A_CALL = /tool|function|invoke|call|DSML|parameter|arg_value|end|eo[mt]/i;

/** What may begin an opening, or what may yet become such a beginning. */
const SUSPECT = /<\s?[｜|]|<[\w:]*(?:tool|function|invoke)|\[TOOL_CALL|(?:<[\w:]{0,16}|\[[A-Z_]{0,9})$/gi;

/** Where the call markup that `text` ends in begins. Markup in code, or with prose after it, is being talked about. */
export function findCallMarkup(text: string, tools: readonly string[]): number | undefined {
  const names = tools.map((name) => name.replace(/\W/g, '.')).join('|');
  // With no tag of a family's own, it takes the name of a real tool to tell a call.
  const bare = `^<(?:${names})>\\s*<|^\\[?\\{\\s*"name":\\s*"(?:${names})",\\s*"(?:arguments|parameters)"`;
  const opening = new RegExp([...OPENINGS.map(({ source }) => source), bare].join('|'), 'gim');

  const starts = [...text.matchAll(opening)].map(({ index }) => index);
  const first = starts.find((start) => !isQuoted(text, start));
  if (first === undefined) return undefined;

  const call = text.slice(starts.at(-1)).trimEnd();
  const closings = [...call.slice(1).matchAll(CLOSING)].map(([tag]) => tag);
  const last = closings.at(-1) ?? '';
  const closed = call.endsWith(last) && (CLOSES_A_CALL.test(last) || tools.includes(last.slice(2, -1)));
  const endsInJson = isFields(parseJson(call.slice(call.indexOf('{')).replace(/\]$/, '')));
  const brokenOff = /(^|\n)$/.test(text.slice(0, first)) && !closings.some(endsCall) && !isProse(call);
  return closed || endsInJson || brokenOff ? first : undefined;
}

const endsCall = (tag: string) => /^(<\/|\[\/).*(call|function|invoke)|end/i.test(tag);

/** A paragraph after the markup's last bracket. */
const isProse = (call: string) =>
  /[>}\]]\s*\n[^<>{}[\]]+$/.test(call) && !/<[^/<>]*param[^<>]*>[^<]*$/.test(call);

/** In a fenced, indented or inline piece of code, or in a quotation. */
function isQuoted(text: string, position: number): boolean {
  const lines = text.slice(0, position).split('\n');
  const start = lines.pop() ?? '';
  let fence = '';
  for (const line of lines) {
    const [, marks = '', rest = ''] = /^[\s>*\d.-]*(`{3,}|~{3,})([^`]*)$/.exec(line) ?? [];
    if (!fence) fence = marks;
    else if (marks.startsWith(fence) && !rest.trim()) fence = '';
  }
  return fence !== '' || /^( {4}|\t| *>)/.test(start) || (start.match(/`+/g)?.length ?? 0) % 2 === 1;
}

/** Lets a reply's text through as it comes, up to anything that may be call markup: Chat cannot take text back. */
export class MarkupFilter {
  private shown = '';
  private held = '';
  private suspicious = false;

  /** What can be shown now. */
  push(more: string): string {
    this.held += more;
    if (this.suspicious) return '';

    const suspect = [...this.held.matchAll(SUSPECT)].find(
      ({ index }) => !isQuoted(this.shown + this.held, this.shown.length + index),
    );
    this.suspicious = suspect !== undefined && suspect.index + suspect[0].length < this.held.length;
    const free = this.held.slice(0, suspect?.index);
    this.shown += free;
    this.held = this.held.slice(free.length);
    return free;
  }

  /** What is still to be shown of the reply's final text. */
  rest(text: string): string {
    return text.slice(this.shown.length);
  }
}
