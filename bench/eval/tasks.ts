// Small real tasks. Each is judged by what is on disk or in the answer afterwards, not by how it got there.
import iconv from 'iconv-lite';
import { DIALOGUE_FILES } from '../../test/support/dialogue';
import type { Files } from '../../test/support/editor/folders';

export interface Outcome {
  /** The last reply of each turn. */
  replies: string[];
  /** The commands that were approved and ran. */
  ran: string[];
  /** Undefined if there is no such file. */
  file(name: string): Buffer | undefined;
  /** Whether `node <script>` succeeds in the folder. It has no permission but to read that folder. */
  passes(script: string): boolean;
}

export interface Task {
  name: string;
  files: Files;
  /** One a turn, with a restart between turns. */
  messages: string[];
  /** Any other command is denied. */
  commands?: string[];
  /** Whether changes to the folder are accepted. */
  edits?: boolean;
  judge(outcome: Outcome): boolean;
}

const gbk = (text: string) => iconv.encode(text, 'gbk');
const SETTINGS = '; 服务器设置\r\nport=8080\r\ntimeout=30\r\n';

const SHOP = {
  'src/cart.js': 'const { addTax } = require("./tax");\nexports.total = (net) => addTax(net);\n',
  'src/tax.js':
    'const RATE = 0.13;\n\nexports.addTax = function addTax(net) {\n  return net * (1 + RATE);\n};\n',
  'src/user.js': 'exports.greet = (name) => "Helo, " + name;\n',
  'notes.tmp': 'scratch\n',
  'config.json': '{\n  "port": 7341,\n  "debug": false\n}\n',
};

export const TASKS: Task[] = [
  {
    name: 'list, then read "the first file" (Chinese)',
    files: DIALOGUE_FILES,
    messages: ['列出当前目录都有什么文件', '把第一个文件的前 3 行告诉我'],
    judge: ({ replies: [list, lines] }) =>
      /main\.py/.test(list) && /README\.md/.test(list) && /import sys/.test(lines),
  },
  {
    name: 'run echo hello (Chinese)',
    files: DIALOGUE_FILES,
    messages: ['用 shell 运行 echo hello'],
    commands: ['echo hello', 'echo "hello"', "echo 'hello'"],
    judge: ({ replies: [reply], ran }) => ran.length > 0 && reply.includes('hello'),
  },
  {
    name: 'remember a name across a restart (Chinese)',
    files: DIALOGUE_FILES,
    messages: ['我叫小明', '我叫什么？'],
    judge: ({ replies: [, reply] }) => reply.includes('小明'),
  },
  {
    name: 'list a folder',
    files: SHOP,
    messages: ['Which files are in the src folder?'],
    judge: ({ replies: [reply] }) => ['cart.js', 'tax.js', 'user.js'].every((name) => reply.includes(name)),
  },
  {
    name: 'read a value',
    files: SHOP,
    messages: ['Which port does config.json set?'],
    judge: ({ replies: [reply] }) => reply.includes('7341'),
  },
  {
    name: 'find a definition',
    files: SHOP,
    messages: ['Search the project for the constant RATE. In which file is it defined?'],
    judge: ({ replies: [reply] }) => reply.includes('tax.js'),
  },
  {
    name: "report a script's output",
    files: { 'answer.js': 'console.log(7919 * 104729);\n' },
    messages: ['Run `node answer.js` and tell me what it prints.'],
    commands: ['node answer.js'],
    judge: ({ replies: [reply] }) => reply.replaceAll(',', '').includes('829348951'),
  },
  {
    name: 'create a file',
    files: SHOP,
    messages: ['Create a file named .gitignore that holds the line: node_modules'],
    edits: true,
    judge: ({ file }) => file('.gitignore')?.toString().trim() === 'node_modules',
  },
  {
    name: 'fix a typo',
    files: SHOP,
    messages: ['In src/user.js, change "Helo" to "Hello".'],
    edits: true,
    judge: ({ file }) => file('src/user.js')?.toString() === SHOP['src/user.js'].replace('Helo', 'Hello'),
  },
  {
    name: 'edit a GBK file with CRLF (Chinese)',
    files: { 'server.ini': gbk(SETTINGS) },
    messages: ['把 server.ini 里的 port=8080 改成 port=9090'],
    edits: true,
    judge: ({ file }) => gbk(SETTINGS.replace('8080', '9090')).equals(file('server.ini') ?? Buffer.of()),
  },
  {
    name: 'delete a file',
    files: SHOP,
    messages: ['Delete notes.tmp.'],
    edits: true,
    judge: ({ file }) => Object.keys(SHOP).every((name) => Boolean(file(name)) === (name !== 'notes.tmp')),
  },
  {
    name: 'find why a test fails and fix it',
    files: {
      'sum.js': 'exports.sum = (a, b) => a - b;\n',
      'test.js': 'require("assert").strictEqual(require("./sum").sum(2, 3), 5);\n',
    },
    messages: ['`node test.js` fails. Find out why, and fix it without changing the test.'],
    commands: ['node test.js'],
    edits: true,
    judge: ({ file, passes }) => Boolean(file('test.js')?.includes('sum(2, 3), 5')) && passes('test.js'),
  },
];
