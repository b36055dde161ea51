import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { after, before, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { NotNative } from '../../../shared/host/failure.ts';
import { encodeMultipart } from '../../../shared/modules/network/body.ts';
import { findChecksum, getUrl } from '../../../shared/modules/network/get-url.ts';
import { uri } from '../../../shared/modules/network/uri.ts';
import { authorizedKey } from '../../../shared/modules/system/authorized-key.ts';
import { sh } from '../../../shared/transport/script.ts';
import { toDict } from '../../../shared/values/plain.ts';
import { localTarget } from '../../support/local-target.ts';
import { moduleContext, toLiteral } from '../../support/module-context.ts';

const scratch = mkdtempSync(join(tmpdir(), 'drover-http-'));
const login = `Basic ${btoa('reader:pass"word')}`;
const tools = 'cat chmod cp grep gzip id ln md5sum mkdir mktemp mv readlink rm sed sha1sum sha256sum stat tail tr';
const seen = [];
let commandLines = '';
let local;

async function answer(request, response) {
  const { url, method, headers } = request;
  const body = await text(request);
  seen.push({ url, headers });
  const reply = (status, fields = {}, content = '') => response.writeHead(status, fields).end(content);
  const challenge = () => reply(401, { 'WWW-Authenticate': 'Basic realm="test"' });
  const routes = {
    '/file': () => (headers['if-modified-since'] ? reply(304) : reply(200, {}, 'content')),
    '/zipped': () => reply(200, { 'Content-Encoding': 'gzip' }, gzipSync('content')),
    '/named': () => reply(200, { 'Content-Disposition': 'attachment; filename="../up.txt"' }, 'content'),
    '/cut': () => response.writeHead(200, { 'Content-Length': 99 }).write('start', () => response.destroy()),
    '/found': () => reply(302, { Location: '/echo', 'Set-Cookie': 'visit=1' }),
    '/keys': () => reply(200, {}, 'ssh-rsa AAAA ann\n'),
    '/moved-keys': () => reply(302, { Location: '/keys' }),
    '/temporary': () => reply(307, { Location: '/echo' }),
    '/away': () => reply(302, { Location: `${urlOf(other)}/private` }),
    '/local': () => reply(302, { Location: `file://${scratch}` }),
    '/steering': () => reply(200, { Failed: 'true', 'Ansible-Facts': 'x', Status: '500' }),
    '/private': () => (headers.authorization === login ? reply(200, {}, 'members') : challenge()),
    '/encoded': () => {
      const [charset, hex] = url.split('?')[1].split('=');
      reply(200, { 'Content-Type': `text/plain; charset=${charset}` }, Buffer.from(hex, 'hex'));
    },
    '/processes': () => {
      commandLines = execFileSync('ps', ['-eww', '-o', 'args'], { encoding: 'utf8' });
      reply(200);
    },
    '/echo': () => reply(200, { 'Content-Type': 'application/json' }, JSON.stringify({ method, headers, body })),
  };
  (routes[url.replace(/\?.*/, '')] ?? (() => reply(404, {}, 'missing')))();
}

const [server, other] = [createServer(answer), createServer(answer)];
const urlOf = (which) => `http://127.0.0.1:${which.address().port}`;

before(async () => {
  await Promise.all([server, other].map((which) => once(which.listen(0, '127.0.0.1'), 'listening')));
  local = await localTarget();
});

after(async () => {
  server.close();
  other.close();
  await local.close();
  rmSync(scratch, { recursive: true });
});

/** Runs modules on a host whose only HTTP client is this one. */
function hostWith(client) {
  const bin = join(scratch, `bin-${client}`);
  mkdirSync(bin);
  const found = execFileSync('sh', ['-c', `for tool in ${tools} ${client}; do command -v $tool; done`], {
    encoding: 'utf8',
  });
  for (const path of found.trim().split('\n')) symlinkSync(path, join(bin, path.replace(/.*\//, '')));
  const through = (kind) => (script, options) => local.target[kind](sh`PATH=${bin}\n${script}`, options);
  const target = { read: through('read'), change: through('change') };
  return async (module, path, args = {}) =>
    toLiteral(
      await module.run(toDict({ url: urlOf(server) + path, use_proxy: false, ...args }), moduleContext({ target })),
    );
}

for (const client of ['curl', 'wget']) {
  const run = hostWith(client);
  const folder = join(scratch, client);
  mkdirSync(folder);

  test(`${client}: get_url downloads once, then asks whether the file is newer`, async () => {
    const args = { dest: join(folder, 'file'), mode: '0600' };
    const [first, second] = [await run(getUrl, '/file', args), await run(getUrl, '/file', args)];
    assert.deepEqual([first.changed, first.mode, second.changed, second.status_code], [true, '0600', false, 304]);
    assert.equal(readFileSync(args.dest, 'utf8'), 'content');
  });

  test(`${client}: a cut, missing or wrong download leaves the old file`, async () => {
    const dest = join(folder, 'old');
    writeFileSync(dest, 'old');
    for (const [path, checksum] of [['/cut'], ['/nothing'], ['/file', 'sha256:00']]) {
      assert.equal((await run(getUrl, path, { dest, checksum, force: true })).failed, true, path);
    }
    assert.equal(readFileSync(dest, 'utf8'), 'old');
  });

  test(`${client}: get_url unzips, and a suggested name stays in the folder`, async () => {
    const dest = mkdtempSync(join(folder, 'into-'));
    await run(getUrl, '/zipped', { dest, checksum: `sha256:${createHash('sha256').update('content').digest('hex')}` });
    await run(getUrl, '/named', { dest, tmp_dest: dest });
    assert.deepEqual(readdirSync(dest), ['up.txt', 'zipped']);
  });

  test(`${client}: uri reads a body in its charset, as Python does`, async () => {
    for (const [sent, expected] of [
      ['ISO-8859-1=e980', 'é\x80'],
      ['windows-1252=e980', 'é€'],
      ['Shift_JIS=82a0', 'あ'],
      ['unheard-of=c3a9', 'é'],
    ]) {
      assert.equal((await run(uri, `/encoded?${sent}`, { return_content: true })).content, expected, sent);
    }
  });

  test(`${client}: uri follows redirects as it is told`, async () => {
    const post = { method: 'POST', body: '@text', follow_redirects: 'all' };
    const { json: found } = await run(uri, '/found', post);
    const { json: temporary } = await run(uri, '/temporary', post);
    assert.deepEqual([found.method, found.body, found.headers.cookie], ['GET', '', 'visit=1']);
    assert.deepEqual([temporary.method, temporary.body], ['POST', '@text']);
    assert.equal((await run(uri, '/found', { method: 'POST' })).status, 302);
    assert.equal((await run(uri, '/local')).status, 302);
  });

  test(`${client}: a password goes only to the server that the task names`, async () => {
    const args = { user: 'reader', password: 'pass"word', return_content: true };
    assert.equal((await run(uri, '/private', args)).content, 'members');
    assert.equal((await run(uri, '/away', args)).status, 401);
    assert.equal(seen.at(-1).headers.authorization, undefined);
  });

  test(`${client}: no secret shows in the process list`, async () => {
    const secret = `secret-${process.pid}`;
    const args = {
      method: 'PUT',
      body: secret,
      headers: { Token: secret },
      user: 'u',
      password: secret,
      force_basic_auth: true,
    };
    await run(uri, `/processes?${secret}`, args);
    assert.match(commandLines, new RegExp(`^${client} `, 'm'));
    assert.ok(!commandLines.includes(secret) && !commandLines.includes(btoa(`u:${secret}`)));
  });

  test(`${client}: a header's value arrives as written, or is refused`, async () => {
    const arrives = fc.asyncProperty(fc.stringMatching(/^[!-~][ "'\\#=$a]{0,8}[!-~]$/), async (value) => {
      assert.equal((await run(uri, '/echo', { headers: { Note: value } })).json.headers.note, value);
    });
    await fc.assert(arrives, { seed: 1, numRuns: 15, examples: [['"quoted"'], ['a\\nb']] });
    const count = seen.length;
    for (const args of [{ headers: { A: 'b\r\nC: d' } }, { headers: { 'A: b\nC': 'd' } }, { http_agent: 'a\nb' }]) {
      assert.match((await run(uri, '/echo', args)).msg, /^Invalid header/);
    }
    assert.equal(seen.length, count);
  });

  test(`${client}: uri reports errors, and a server's headers do not steer the run`, async () => {
    const missing = await run(uri, '/nothing', { return_content: true });
    assert.deepEqual(
      [missing.msg, missing.content],
      ['Status code was 404 and not [200]: HTTP Error 404: Not Found', 'missing'],
    );
    const steered = await run(uri, '/steering', { method: 'HEAD' });
    assert.deepEqual([steered.failed, steered.ansible_facts, steered.status], [undefined, undefined, 200]);
  });

  test(`${client}: uri sends a multipart form`, async () => {
    const body = { note: 'hello', file: { filename: 'a.txt', content: 'text' } };
    const { json } = await run(uri, '/echo', { method: 'POST', body_format: 'form-multipart', body });
    const form = await new Response(json.body, {
      headers: { 'content-type': json.headers['content-type'] },
    }).formData();
    assert.deepEqual(
      [form.get('note'), form.get('file').name, await form.get('file').text()],
      ['hello', 'a.txt', 'text'],
    );
  });

  test(`${client}: uri encodes a file as multipart_encoding says`, async () => {
    const send = (multipart_encoding) => {
      const body = { file: { filename: '/etc/passwd', multipart_encoding } };
      return run(uri, '/echo', { method: 'POST', body_format: 'form-multipart', remote_src: true, body });
    };
    assert.match((await send(null)).json.body, /Encoding: base64\r\n.*\r\n\r\ncm9vdD/s);
    assert.match((await send('7or8bit')).json.body, /Encoding: [78]bit\r\n.*\r\n\r\nroot:/s);
    assert.match((await send('other')).msg, /multipart_encoding must be one of/);
  });
}

// The bodies are those that ansible-core 2.20.3 sends.
for (const [encoding, content, label, sent] of [
  ['base64', 'a\nb\r\nc\rd\n', 'base64', 'YQpiDQpjDWQK\r\n'],
  ['base64', '\0'.repeat(58), 'base64', `${'A'.repeat(76)}\r\nAA==\r\n`],
  ['7or8bit', 'a\nb\r\nc\rd\n', '7bit', 'a\r\nb\r\nc\r\nd\r\n'],
  ['7or8bit', 'é\n', '8bit', 'é\r\n'],
]) {
  test(`a multipart file is sent as ${label}: ${JSON.stringify(content).slice(0, 20)}`, () => {
    const part = { contentType: 'text/plain', content: Buffer.from(content) };
    const note = { ...part, name: 'z', content: Buffer.from('x\ny') };
    const { bytes } = encodeMultipart([note, { ...part, name: 'a', fileName: 't.txt', encoding }], 'B');
    const head = 'Content-Type: text/plain\r\nContent-Disposition: form-data; name=';
    assert.equal(
      String(bytes),
      `--B\r\nContent-Transfer-Encoding: ${label}\r\n${head}"a"; filename="t.txt"\r\n\r\n${sent}\r\n` +
        `--B\r\n${head}"z"\r\n\r\nx\r\ny\r\n--B--\r\n`,
    );
  });
}

test('a host with neither client is left to the bridge', async () => {
  await assert.rejects(hostWith('')(uri, '/echo'), NotNative);
});

for (const [listing, digest] of [
  ['ab12\n', 'ab12'],
  ['00  other\r\nab12 *./tool\r\n', 'ab12'],
  ['SHA256 (tool) = ab12\n', 'ab12'],
  ['00  tool.sig\n', undefined],
]) {
  test(`the checksum in ${JSON.stringify(listing)} is ${digest}`, () => {
    assert.equal(findChecksum(listing, 'tool'), digest);
  });
}

test('authorized_key follows redirects, and takes keys only from an answer with status 200', async () => {
  const path = join(scratch, 'keys');
  async function fetchKeys(route) {
    const args = toDict({ user: userInfo().username, path, manage_dir: false, key: urlOf(server) + route });
    return toLiteral(await authorizedKey.run(args, moduleContext({ target: local.target })));
  }
  for (const route of ['/missing', '/local', '/cut', '/a b'])
    assert.equal((await fetchKeys(route)).msg, `Error getting key from: ${urlOf(server)}${route}`);
  assert.deepEqual([(await fetchKeys('/moved-keys')).changed, (await fetchKeys('/keys')).changed], [true, false]);
  assert.equal(readFileSync(path, 'utf8'), 'ssh-rsa AAAA ann\n');
});
