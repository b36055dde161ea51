import assert from 'node:assert/strict';
import { generateKeyPairSync } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gunzipSync } from 'node:zlib';
import { App, Stack } from 'aws-cdk-lib';
import { pinProject } from '../../infra/pin.ts';
import { encryptVault } from '../../shared/formats/vault.ts';
import { decodeTrigger } from '../../shared/triggers/encoding.ts';
import { emptyPlay, temporaryHome } from '../backend/project.ts';

/** Gives the text of the two assets. */
function pin(t, files, more = {}) {
  const all = Object.entries({ 'site.yml': emptyPlay, hosts: 'h1\n', ...files });
  const root = temporaryHome(t, Object.fromEntries(all.map(([name, text]) => [`project/${name}`, text])));
  const outdir = join(root, 'out');
  const settings = { project: join(root, 'project'), playbook: 'site.yml', inventory: 'hosts', ...more };
  pinProject(new Stack(new App({ outdir }), 'Test'), {
    name: 'a',
    kind: 'schedule',
    settings,
    stackHasVaultPasswords: true,
  });
  const assets = readdirSync(outdir).map((name) => readFileSync(join(outdir, name)));
  return {
    trigger: String(assets.find(([first]) => first !== 0x1f)),
    bundle: String(gunzipSync(assets.find(([first]) => first === 0x1f))),
  };
}

const broken = [
  [{ 'site.yml': '- hosts: all\n  taks: []\n' }, /site.yml:2:\d+: .*taks/],
  [{ 'site.yml': '- {hosts: all, tasks: [include_tasks: more.yml]}', 'more.yml': '- [' }, /more.yml/],
  [{ 'group_vars/all.yml': 'a: [' }, /group_vars\/all.yml:\d/],
  [{}, /inventory \S+nowhere does not exist/, { inventory: 'nowhere' }],
  [{ 'site.pp': 'file {' }, /site.pp/, { playbook: undefined, manifest: 'site.pp' }],
];
for (const [files, message, settings] of broken) {
  test(`synthesis refuses a project with ${message}`, (t) => assert.throws(() => pin(t, files, settings), message));
}

test("the assets hold no password, no key and none of the deployer's environment", (t) => {
  process.env.DEPLOY_TOKEN = 'a deploy token';
  const { trigger, bundle } = pin(t, {
    'ansible.cfg': '[defaults]\nvault_password_file = password\n',
    password: 'open sesame',
    key: generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }),
    'secrets.yml': encryptVault(Buffer.from('word: a vaulted word'), Buffer.from('open sesame')),
    'site.yml': '- {hosts: all, vars_files: [secrets.yml]}',
  });
  assert.match(bundle, /ANSIBLE_VAULT/);
  assert.doesNotMatch(trigger + bundle, /open sesame|deploy token|vaulted word|BEGIN PRIVATE/);
  assert.deepEqual(decodeTrigger(trigger).request.program.vaultSecrets, []);
});

test("a trigger has the time zone of its own environment, not the deployer's", (t) => {
  process.env.TZ = 'Asia/Tokyo';
  const zoneWith = (env) => decodeTrigger(pin(t, {}, { env }).trigger).request.timeZone;
  assert.deepEqual([zoneWith({}), zoneWith({ TZ: 'Europe/Berlin' })], [undefined, 'Europe/Berlin']);
});

test('a manifest is packed with its modules', (t) => {
  const files = { 'site.pp': 'include web', 'modules/web/manifests/init.pp': 'class web {}' };
  assert.match(
    pin(t, files, { playbook: undefined, manifest: 'site.pp', modulepath: ['modules'] }).bundle,
    /class web/,
  );
});
