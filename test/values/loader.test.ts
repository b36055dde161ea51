import assert from 'node:assert/strict';
import { truncateSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { test } from 'node:test';
import fc from 'fast-check';
import { DataLoader } from '../../shared/formats/loader.ts';
import { encryptVault, Vault } from '../../shared/formats/vault.ts';
import { folderWith, plain } from '../inventory/support.ts';

const secret = { id: 'default', password: Buffer.from('open sesame') };
const envelope = encryptVault(Buffer.from('a: 1000\n'), secret.password);
const load = (content, options) =>
  new DataLoader(new Vault([secret]), options).loadVariables(join(folderWith({ f: content }), 'f'));

for (const [title, content] of Object.entries({
  'JSON before YAML': '{"a": 1e3}',
  'JSON with a byte order mark': '\ufeff{"a": 1e3}\r\n',
  'a vaulted file': envelope,
  'a vaulted file saved on Windows': `\ufeff${envelope.replaceAll('\n', '\r\n')}`,
})) {
  test(`loads ${title}`, () => assert.deepEqual(plain(load(content)), { a: 1000 }));
}

for (const [title, content, message] of [
  ['Latin-1', Buffer.from('a: 1\nb: café', 'latin1'), /f:2:7: .*not UTF-8/],
  ['UTF-16', Buffer.from('a: 1', 'utf16le'), /not UTF-8/],
  ['a list', '- a', /must hold a mapping/],
  ['a truncated vault', envelope.slice(0, 101), /damaged/],
  ['an altered vault', envelope.replace(/..\n$/, (end) => (end === '30\n' ? '31\n' : '30\n')), /Decryption failed/],
  ['duplicate keys when told to', 'a: 1\na: 2', /f:2:1: Found duplicate/],
]) {
  test(`refuses ${title}`, () => {
    assert.throws(
      () => load(content, { duplicateDictKey: 'error' }),
      (error) => message.test(error.describe()),
    );
  });
}

test('reads a file again once it changes, up to the size limit', () => {
  const path = join(folderWith({ f: 'a: 1' }), 'f');
  const loader = new DataLoader(new Vault([]));
  assert.equal(loader.load(path), loader.load(path));
  writeFileSync(path, 'a: 22');
  assert.equal(loader.load(path).get('a'), 22n);
  truncateSync(path, 2 ** 28);
  assert.throws(() => loader.load(path), /larger than the limit/);
});

test('finds variable files in order', () => {
  const folder = folderWith(
    Object.fromEntries('g/b.yml g/a/c g/.d g/e~ g/f.txt g.yml h.yaml h.json'.split(' ').map((name) => [name, ''])),
  );
  const find = (name) =>
    new DataLoader(new Vault([])).findVariableFiles(folder, name).map((path) => relative(folder, path));
  assert.deepEqual([find('g'), find('h'), find('i')], [['g/a/c', 'g/b.yml'], ['h.yaml'], []]);
});

test('a vault tries every password unless ids must match', () => {
  const labelled = encryptVault(Buffer.from('x'), secret.password, 'prod');
  assert.match(labelled, /^\$ANSIBLE_VAULT;1\.2;AES256;prod\n/);
  assert.equal(new Vault([{ id: 'prod', password: Buffer.from('no') }, secret]).decrypt(labelled).toString(), 'x');
  assert.throws(() => new Vault([secret], { matchIds: true }).decrypt(labelled), /Decryption failed/);
  assert.throws(() => new Vault([]).decrypt(labelled), /no vault secrets found/);
});

test('any bytes survive the vault', () => {
  const survives = (bytes) => new Vault([secret]).decrypt(encryptVault(bytes, secret.password)).equals(bytes);
  fc.assert(fc.property(fc.uint8Array({ maxLength: 48, size: 'max' }), survives), { seed: 1, numRuns: 30 });
});
