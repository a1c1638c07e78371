import { isUtf8 } from 'node:buffer';
import { execFile } from 'node:child_process';
import { guessEncoding } from '../files/guess-encoding';
import { utf16Decoder } from '../text/utf16';
import { systemPath } from './find-shell';

/** Never throws: what cannot be read becomes U+FFFD. */
export type Decode = (bytes: Buffer) => string;

const utf8: Decode = (bytes) => bytes.toString();

const CODE_PAGE_KEY = 'HKLM\\SYSTEM\\CurrentControlSet\\Control\\Nls\\CodePage';
/** `reg` answers in tens of milliseconds, unless a policy or a virus scanner holds it. */
const REGISTRY_TIMEOUT_MS = 3000;

/** The encoding in which programs that ignore UTF-8 write on this machine, such as `cp936`. */
export async function systemEncoding(env: NodeJS.ProcessEnv): Promise<string | undefined> {
  if (process.platform !== 'win32') {
    const locale = [env.LC_ALL, env.LC_CTYPE, env.LANG].find(Boolean);
    return /\.([\w-]+)/.exec(locale ?? '')?.[1];
  }

  const answer = await new Promise<string>((resolve) => {
    const options = { env, timeout: REGISTRY_TIMEOUT_MS, windowsHide: true };
    execFile(systemPath(env, 'reg.exe'), ['query', CODE_PAGE_KEY, '/v', 'ACP'], options, (_, output) =>
      resolve(output),
    );
  });
  const page = /REG_SZ\s+(\d+)/.exec(answer)?.[1];
  return page && `cp${page}`;
}

/** Reads each line as UTF-8 where it is valid, else as `legacy`: one command can run programs of both kinds. */
export async function outputDecoder(legacy: string | undefined): Promise<Decode> {
  if (!legacy || /^utf-?8$/i.test(legacy)) return utf8;

  const { default: iconv } = await import('iconv-lite');
  if (!iconv.encodingExists(legacy)) return utf8;

  const decodeLine = (line: string) => {
    const bytes = Buffer.from(line, 'latin1');
    return isUtf8(bytes) ? bytes.toString() : iconv.decode(bytes, legacy);
  };
  // From a line's first byte beyond ASCII to its end.
  const nonAscii = /[\x80-\xff][^\n]*/g;
  return (bytes) =>
    isUtf8(bytes) ? bytes.toString() : bytes.toString('latin1').replace(nonAscii, decodeLine);
}

/** On a UTF-8 system, other bytes mostly come from a file, through `cat` or `git diff`, and are read like one. */
export async function decoderFor(bytes: Buffer, system: Decode): Promise<Decode> {
  if (isUtf8(bytes)) return system;
  const utf16 = utf16Decoder(bytes);
  if (utf16) return (part) => utf16.decode(part);
  if (system !== utf8) return system;

  const legacyLines = bytes
    .toString('latin1')
    .split('\n')
    .filter((line) => !isUtf8(Buffer.from(line, 'latin1')));
  return outputDecoder(await guessEncoding(Buffer.from(legacyLines.join('\n'), 'latin1')));
}
