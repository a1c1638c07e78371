// The licences of the packages that end up in the extension.
import fs from 'node:fs';
import path from 'node:path';

const LICENCE_FILE = /^(licen[cs]e|notice|third-?party-?notices)/i;

/** The folders of the npm packages that these bundled files come from. */
export function packageFolders(files) {
  const folders = files.map((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0]);
  return [...new Set(folders)].filter(Boolean).sort();
}

/** One package's part of the notice file. Throws if the package states no licence. */
export function noticeOf(folder) {
  const read = (file) => fs.readFileSync(path.join(folder, file), 'utf8').trim();
  const { name, version, license, author } = JSON.parse(read('package.json'));
  const texts = fs
    .readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && LICENCE_FILE.test(entry.name))
    .map((entry) => read(entry.name));
  if (!license && texts.length === 0) throw new Error(`${name} is bundled, but states no licence.`);

  const credit = author ? `By ${author.name ?? author}.` : '';
  const heading = `${name} ${version}${license ? ` (${license})` : ''}`;
  return ['='.repeat(80), heading, ...(texts.length > 0 ? texts : [credit])].join('\n\n');
}
