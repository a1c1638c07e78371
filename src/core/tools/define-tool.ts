// Makes a tool from one schema, which both teaches the model the arguments and checks what it wrote.
import { toJsonSchema, type JsonSchema } from '@valibot/to-json-schema';
import * as v from 'valibot';
import type { Plan, Tool, ToolContext } from '../agent/tool';
import { clip } from '../text/clip';
import { isFields, parseLooseJson, type Fields } from '../text/json';

export function defineTool<Schema extends v.GenericSchema>({
  name,
  description,
  parameters,
  prepare,
  ...traits
}: Omit<Tool, 'spec' | 'prepare'> & {
  name: string;
  description: string;
  parameters: Schema;
  prepare: (args: v.InferOutput<Schema>, context: ToolContext) => Plan | Promise<Plan>;
}): Tool {
  const schema = toJsonSchema(parameters);
  delete schema.$schema;

  return {
    ...traits,
    spec: { name, description, parameters: { ...schema } },
    prepare: async (written, context) => prepare(readArguments(written, parameters, schema), context),
  };
}

/** The names that other agents' tools have for ours. Letter case and underscores never matter. */
const SYNONYMS: Partial<Record<string, string[]>> = {
  file_path: ['path', 'file', 'filename', 'target_file', 'absolute_path', 'relative_path'],
  file_paths: ['paths', 'files'],
  path: ['file_path', 'directory', 'dir', 'folder', 'dir_path', 'target_directory', 'cwd'],
  content: ['contents', 'text', 'file_text'],
  offset: ['start_line', 'line_start', 'from_line', 'start_index'],
  limit: ['line_count', 'num_lines', 'max_lines'],
  pattern: ['query', 'regex', 'search', 'glob', 'glob_pattern'],
  include: ['glob', 'glob_pattern', 'include_pattern', 'file_pattern'],
  ignore_case: ['-i', 'case_insensitive'],
  context: ['-C', 'context_lines'],
  files_only: ['-l', 'files_with_matches'],
  old_string: ['old_str', 'old_text', 'old'],
  new_string: ['new_str', 'new_text', 'new'],
  replace_all: ['allow_multiple'],
  symbol: ['name', 'symbol_name', 'old_name', 'query'],
  new_name: ['to'],
  source: ['from', 'src', 'old_path', 'source_path'],
  destination: ['to', 'dest', 'new_path', 'destination_path'],
  command: ['cmd'],
  cwd: ['workdir', 'working_directory', 'working_dir', 'directory', 'dir', 'dir_path', 'path'],
  background: ['run_in_background', 'is_background'],
  id: ['job', 'job_id'],
  items: ['todos', 'plan'],
  text: ['content', 'step'],
  task: ['prompt', 'question', 'query'],
  arguments: ['args', 'input'],
};

/** Arguments that say what one of ours says, in another way. Undefined where the value has no equivalent. */
const CONVERSIONS: Partial<Record<string, (value: unknown, others: Fields) => Fields | undefined>> = {
  // Some agents count it in seconds and some in milliseconds. No command may take 5,000 seconds.
  timeout: (value) => ({ timeout_seconds: Number(value) / (Number(value) >= 5000 ? 1000 : 1) }),
  timeoutms: (value) => ({ timeout_seconds: Number(value) / 1000 }),
  endline: (value, { offset = 1 }) =>
    Number(value) < 0 ? {} : { limit: Number(value) - Math.max(1, Number(offset)) + 1 },
  casesensitive: (value, { ignore_case }) => {
    const ignore = String(value).toLowerCase() === 'false';
    return (ignore_case ?? ignore) === ignore ? { ignore_case: ignore } : undefined;
  },
  outputmode: (value) => (value === 'count' ? undefined : { files_only: value !== 'content' }),
  '-n': () => ({}),
  '-A': widenContext,
  '-B': widenContext,
  aftercontext: widenContext,
  beforecontext: widenContext,
  // These ask for what is done anyway. A folder is searched or deleted with all in it, and listed without.
  recursive: (value, others) =>
    ifSo(value === ['file_path', 'file_paths', 'pattern'].some((name) => name in others)),
  encoding: (value) => ifSo(/^utf-?8$/i.test(String(value))),
  format: (value) => ifSo(value === 'markdown' || value === 'text'),
  multiline: (value) => ifSo(value === false),
  isregexp: (value) => ifSo(value === true),
};

const ifSo = (holds: boolean) => (holds ? {} : undefined);

/** Lines on one side of a match are among those on both. */
function widenContext(value: unknown, { context = 0 }: Fields): Fields {
  return { context: Math.max(Number(value), Number(context)) };
}

/** Other agents' words for one of a fixed list. */
const VALUES: Partial<Record<string, string>> = { in_progress: 'doing', completed: 'done', todo: 'pending' };

/** Remarks about a call, and caps on a result that has its own. They change nothing of what it does. */
const REMARK =
  /^(?:description|explanation|reason(?:ing)?|rationale|justification|why|purpose|goal|intent|thoughts?|comments?|notes?|title|summary|instructions?|taskprogress|requiresapproval|prompt|id|activeform|priority|headlimit|maxresults|maxlength)$/;

/** A fault quotes the value, which may be a whole file. */
const MAX_FAULT = 200;

/** Checks a call's arguments, forgiving the slips that have only one reading. */
function readArguments<Schema extends v.GenericSchema>(
  written: string,
  parameters: Schema,
  schema: JsonSchema,
): v.InferOutput<Schema> {
  const args = parseLooseJson(written.trim() || '{}');
  if (args === undefined) throw new Error(`The arguments are not valid JSON: ${clip(written, MAX_FAULT)}`);
  if (!isFields(args)) throw new Error('The arguments must be a JSON object.');

  const faults: string[] = [];
  const parsed = v.safeParse(parameters, mend(args, schema, faults));
  for (const issue of parsed.issues ?? []) {
    const fault = issue.input === undefined ? 'missing' : clip(issue.message, MAX_FAULT);
    faults.push(`${v.getDotPath(issue) ?? ''}: ${fault}`);
  }
  if (faults.length === 0) return parsed.output;

  const { properties = {}, required = [] } = schema;
  const usage = Object.keys(properties).map((name) => (required.includes(name) ? name : `${name}?`));
  throw new Error(`Bad arguments (${faults.join('; ')}). This tool takes: ${usage.join(', ')}.`);
}

/** Takes a number, a boolean, a list or an object out of its quotes, and gives arguments our names. */
function mend(given: unknown, schema: JsonSchema | boolean | undefined, faults: string[]): unknown {
  if (typeof schema !== 'object') return given;

  const quoted = typeof given === 'string' && schema.type !== undefined && schema.type !== 'string';
  const value = quoted
    ? (parseLooseJson(schema.type === 'boolean' ? given.toLowerCase() : given) ?? given)
    : given;
  if (schema.enum && typeof value === 'string') return VALUES[value] ?? value;
  if (schema.type === 'string' && typeof value === 'number') return String(value);
  if (schema.type === 'array' && typeof value === 'string') return [value];
  if (Array.isArray(value)) return value.map((item) => mend(item, [schema.items].flat()[0], faults));
  return isFields(value) && schema.properties ? rename(value, schema, faults) : value;
}

/** An argument that was dropped in silence could mean the wrong folder, or a false "no matches". */
function rename(given: Fields, { properties = {}, required = [] }: JsonSchema, faults: string[]): Fields {
  const names = Object.keys(properties);
  const args: Fields = {};
  const set = (name: string, value: unknown) => {
    const mended = mend(value, properties[name], faults);
    if (name in args && args[name] !== mended) faults.push(`${name}: given twice, under two names`);
    args[name] = mended;
  };

  const strangers = Object.entries(given).filter(([key, value]) => {
    const name =
      names.find((each) => fold(each) === fold(key)) ??
      // `glob` is grep's `include`, and glob's own `pattern`.
      names.findLast((each) => SYNONYMS[each]?.some((synonym) => fold(synonym) === fold(key)));
    const omitted =
      value === null || (value === '' && !required.includes(name ?? key) && name !== 'new_string');
    if (name && !omitted) set(name, value);
    return !name && !omitted && !REMARK.test(fold(key));
  });

  for (const [key, value] of strangers) {
    const converted = Object.hasOwn(CONVERSIONS, fold(key))
      ? CONVERSIONS[fold(key)]?.(value, args)
      : undefined;
    const entries = Object.entries(converted ?? {});
    if (converted && entries.every(([name]) => names.includes(name))) Object.assign(args, converted);
    else faults.push(`${clip(key, 40)}: no such argument`);
  }
  return args;
}

/** The letter case of an option such as -C does matter. */
const fold = (name: string) => (name.startsWith('-') ? name : name.toLowerCase().replace(/[_-]/g, ''));
