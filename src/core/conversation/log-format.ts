// The bytes of a log: one JSON value a line, the header first.
import { t } from '@vscode/l10n';
import * as v from 'valibot';
import { parseJson, readAs } from '../text/json';
import { entrySchema, FORMAT_VERSION, headerSchema, type Entry, type Header } from './entries';

export interface Log {
  header: Header | undefined;
  /** Each has a unique id, and a parent that comes before it. */
  entries: Entry[];
  /** Counted from 1. */
  damagedLines: number[];
}

export const NEWLINE = 0x0a;

export const toLine = (record: Header | Entry) => `${JSON.stringify(record)}\n`;

/** Reads all that can be read. Throws only for a newer format, which must be left alone. */
export function parseLog(bytes: Buffer): Log {
  const log: Log = { header: undefined, entries: [], damagedLines: [] };
  const ids = new Set<string>();
  /** For the id of each lost entry, that of the entry which followed it. */
  const heirs = new Map<string, string>();

  for (const [number, line] of numberedLines(bytes)) {
    const value = parseJson(line);
    if (!log.header && ids.size === 0) {
      refuseNewerFormat(value);
      log.header = readAs(headerSchema, value);
      if (log.header) continue;
    }

    const entry = readAs(entrySchema, value);
    if (!entry || ids.has(entry.id)) {
      log.damagedLines.push(number);
      continue;
    }
    if (entry.parent !== null && !ids.has(entry.parent)) {
      heirs.set(entry.parent, entry.id);
      entry.parent = log.entries.at(-1)?.id ?? null;
    }
    if (entry.type === 'summary' && entry.keptFrom !== null)
      entry.keptFrom = heirs.get(entry.keptFrom) ?? entry.keptFrom;
    ids.add(entry.id);
    log.entries.push(entry);
  }
  return log;
}

function* numberedLines(bytes: Buffer): Generator<[number, string]> {
  for (let start = 0, number = 1; start < bytes.length; number++) {
    const newline = bytes.indexOf(NEWLINE, start);
    const end = newline === -1 ? bytes.length : newline;
    // Trimming also drops the BOM and the CRs of a file that went through a Windows editor.
    const line = bytes.toString('utf8', start, end).trim();
    if (line) yield [number, line];
    start = end + 1;
  }
}

const versionSchema = v.pick(headerSchema, ['version']);

function refuseNewerFormat(header: unknown) {
  const version = readAs(versionSchema, header)?.version ?? FORMAT_VERSION;
  if (version <= FORMAT_VERSION) return;
  throw new Error(
    t(
      'This conversation is in format {0}, and this version of Bread Agent reads format {1}. It was left untouched. Update the extension to open it.',
      version,
      FORMAT_VERSION,
    ),
  );
}
