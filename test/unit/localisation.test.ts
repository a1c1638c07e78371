import fs from 'node:fs';
import path from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';
import chinese from '../../l10n/bundle.l10n.zh-cn.json';
import manifest from '../../package.json';
import manifestEnglish from '../../package.nls.json';
import manifestChinese from '../../package.nls.zh-cn.json';

const nodes = fs
  .readdirSync('src', { recursive: true, encoding: 'utf8' })
  .filter((name) => /\.tsx?$/.test(name))
  .map((name) => path.join('src', name))
  .flatMap((file) => descendants(ts.createSourceFile(file, fs.readFileSync(file, 'utf8'), 99, true)));

function descendants(node: ts.Node) {
  const found = [node];
  for (const each of found) each.forEachChild((child) => void found.push(child));
  return found;
}

const messages = nodes
  .filter((node) => ts.isCallExpression(node) && /^((vscode\.)?l10n\.)?t$/.test(node.expression.getText()))
  .map((call) => call.arguments[0]);

/** What a translation must carry over: placeholders, links and the names of settings. */
const fixedParts = (text: string) =>
  [...new Set(text.match(/\{\d\}|\(command:.+?\)|\b(bread|http)\.[\w.]*\w/g))].sort();

function expectTranslated(english: Record<string, string>, translated: Record<string, string>) {
  expect(Object.keys(translated).sort()).toEqual(Object.keys(english).sort());
  for (const [key, text] of Object.entries(english)) {
    expect(fixedParts(translated[key]), key).toEqual(fixedParts(text));
    if (/[a-z]{3}/.test(text.replace(/Bread Agent|tokens/, '')))
      expect(translated[key], key).toMatch(/\p{sc=Han}/u);
  }
}

test('every message is a literal, so that none escapes the bundle', () => {
  expect(messages.filter((node) => !ts.isStringLiteralLike(node)).map((node) => node.getText())).toEqual([]);
});

test('the Chinese bundle has every message of the source, and no other', () => {
  expectTranslated(Object.fromEntries(messages.map(({ text }) => [text, text])), chinese);
});

test('every text of the manifest is there in both languages', () => {
  const used = new Set(JSON.stringify(manifest).match(/(?<="%)[\w.]+(?=%")/g));
  expect([...used].sort()).toEqual(Object.keys(manifestEnglish).sort());
  expectTranslated(manifestEnglish, manifestChinese);
});

test('the panel has no words that bypass the bundle', () => {
  const spoken = (node) =>
    ts.isJsxAttribute(node) && /^(label|title|placeholder|aria-label)$/.test(node.name.getText());
  const bare = nodes.filter(
    (node) => ts.isJsxText(node) || (ts.isStringLiteral(node) && spoken(node.parent)),
  );
  expect(bare.map(({ text }) => text).filter((text) => /[a-z]/i.test(text))).toEqual([]);
});
