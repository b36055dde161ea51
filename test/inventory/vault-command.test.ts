import assert from 'node:assert/strict';
import { lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { test } from 'node:test';
import { encryptVault, Vault } from '../../shared/formats/vault.ts';
import { drover, folderWith } from './support.ts';

const sealed = (text, password, id) => encryptVault(Buffer.from(text), Buffer.from(password), id);
const opened = (path, password) =>
  new Vault([{ id: 'x', password: Buffer.from(password) }]).decrypt(readFileSync(path)).toString();
const vault = (line, cwd, more) => drover(['vault', ...line.split(' ')], { cwd, ...more });

test('one wrong password leaves every file as it was', () => {
  const files = { pw: 'right', a: sealed('a', 'right'), b: sealed('b', 'other') };
  const cwd = folderWith(files);
  const { status, stderr } = vault('decrypt --vault-id pw a b', cwd);
  assert.equal(status, 1);
  assert.match(stderr, /b:1:1: Decryption failed/);
  assert.equal(readFileSync(`${cwd}/a`, 'utf8'), files.a);
});

test('a prompted password must be typed the same twice', () => {
  const cwd = folderWith({ a: 'text' });
  assert.match(vault('encrypt a', cwd, { input: 'one\ntwo\n' }).stderr, /do not match/);
  assert.equal(vault('encrypt a', cwd, { input: 'one\none\n' }).status, 0);
  assert.equal(opened(`${cwd}/a`, 'one'), 'text');
  assert.equal(statSync(`${cwd}/a`).mode & 0o777, 0o600);
});

test('edit keeps the id, the mode and a link, and leaves no plain text', () => {
  const cwd = folderWith({
    'keys-client.sh': '#!/bin/sh\necho "for-$2"',
    editor: '#!/bin/sh\necho more >>"$1"',
    a: sealed('old\n', 'for-dev', 'dev'),
    'tmp/.keep': '',
  });
  symlinkSync('a', `${cwd}/link`);
  const edit = (EDITOR) =>
    vault('edit --vault-id dev@keys-client.sh link', cwd, { env: { EDITOR, TMPDIR: `${cwd}/tmp` } });
  assert.match(edit('false').stderr, /nothing is saved/);
  assert.equal(edit('./editor').status, 0);
  assert.equal(opened(`${cwd}/a`, 'for-dev'), 'old\nmore\n');
  assert.match(readFileSync(`${cwd}/a`, 'utf8'), /^.*;dev\n/);
  assert.deepEqual([lstatSync(`${cwd}/link`).isSymbolicLink(), statSync(`${cwd}/a`).mode & 0o777], [true, 0o644]);
  assert.deepEqual(
    readdirSync(`${cwd}/tmp`).filter((name) => name.startsWith('drover')),
    [],
  );
});

test('create, rekey and view work together, and nothing is overwritten or encrypted twice', () => {
  const cwd = folderWith({ one: '1', two: '2', editor: '#!/bin/sh\necho new >"$1"' });
  const env = { EDITOR: './editor', ANSIBLE_VAULT_PASSWORD_FILE: 'one' };
  assert.equal(vault('create a', cwd, { env }).status, 0);
  assert.match(vault('create a', cwd, { env }).stderr, /a exists/);
  assert.match(vault('encrypt a', cwd, { env }).stderr, /already encrypted/);
  assert.equal(vault('rekey a --new-vault-id prod@two', cwd, { env }).status, 0);
  assert.equal(vault('view a --vault-id two', cwd).stdout, 'new\n');
  assert.match(vault('encrypt editor --vault-id prod@two', cwd, { env }).stderr, /--encrypt-vault-id: prod, default/);
});
