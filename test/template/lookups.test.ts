import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { test } from 'node:test';
import { defaultSettings } from '../../shared/config/load.ts';
import { DroverError } from '../../shared/utilities/diagnostic.ts';
import { pyRepr } from '../../shared/values/text.ts';
import { folderWith, templating, variablesFrom } from './harness.ts';

const folder = folderWith({
  'files/a.txt': ' a \n',
  'files/a.ini': '\ufeff[s]\r\nA = 1\r\nb: %(a)s x\r\n  more\r\n; c\r\nuser1=u\r\nuser2=v\r\n[DEFAULT]\r\nz=9\r\n',
  'files/a.properties': 'a.b=3\n',
  'files/a.csv': '\ufeffk,"a,""b""",c\r\n\r\nj,',
  'files/tree/e/f': '',
  'templates/a.txt': '{{ [n, extra] }}\n',
});
const parameters = new Map([['/app/db/user', 'admin']]);
const cloud = {
  async secret(id, { region }) {
    if (id === 'locked') throw new DroverError('AccessDeniedException');
    return { db: '{"login": {"user": "admin"}}', where: region }[id];
  },
  parameter: async (name) => parameters.get(name),
  parametersByPath: async () => parameters,
};
const variables = '{n: 1, broken: "{{ nope }}", users: [{name: a, keys: [1, 2]}, {name: b}]}';
const { render, compute } = templating(variables, { searchPath: [folder], cloud });

for (const [call, expected] of [
  ["'items', [1, [2]], 3", '[1, [2], 3]'],
  ["'indexed_items', ['a']", "[[0, 'a']]"],
  ["'together', [1, 2], [3]", '[[1, 3], [2, None]]'],
  ["'nested', [1, [2, 5]], [3]", '[[1, 3], [2, 5, 3]]'],
  ["'flattened', [1, [2, [3]]], 'a'", "[1, 2, 3, 'a']"],
  ["'community.general.cartesian', [1, 2], [3]", '[[1, 3], [2, 3]]'],
  ["'dict', {'a': 1}", "[{'key': 'a', 'value': 1}]"],
  ["'subelements', users, 'keys', {'skip_missing': true}", "[[{'name': 'a'}, 1], [{'name': 'a'}, 2]]"],
  ["'subelements', users, 'keys'", /could not find 'keys' key/],
  ["'sequence', '2-8/3:h%02x', 'count=0', 'start=2 end=1 stride=-1'", "['h02', 'h05', 'h08', '2', '1']"],
  ["'sequence', 'start=3 end=1'", /make stride negative/],
  ["'sequence', 'count=1 step=2'", /no argument "step"/],
  ["'file', 'a.txt'", "[' a']"],
  ["'unvault', 'a.txt'", "[' a \\n']"],
  ["'file', 'nope'", /File not found/],
  ["'template', 'a.txt', template_vars={'extra': 2}", '[[1, 2]]'],
  ["'fileglob', '*.csv', 'tree/*'", "['/files/a.csv']"],
  ["'first_found', {'files': 'nope,a.ini', 'paths': 'x:files'}", "['/files/a.ini']"],
  ["'first_found', 'nope', skip=true", '[]'],
  ["'ini', 'a', 'b', 'z', 'q', section='s', file='a.ini'", "['1', '1 x\\nmore', '9', '']"],
  ["'ini', 'user. section=s file=a.ini re=true', 'a.b type=properties file=a.properties'", "['u', 'v', '3']"],
  ["'csvfile', 'k', 'j', 'none', file='a.csv', delimiter=','", `['a,"b"', '']`],
  ["'lines', 'cat files/a.txt; echo b'", "[' a ', 'b']"],
  ["'pipe', 'exit 3'", /returned 3/],
  ["'env', 'constructor', 'NOPE', default='d'", "['d', 'd']"],
  ["'vars', 'nope'", /No variable named 'nope'/],
  ["'vars', 'broken', default=1", /'nope' is undefined/],
  ["'varnames', '^us'", "['users']"],
  ["'config', 'DEFAULT_FORKS', 'NOPE', on_missing='skip'", '[5]'],
  ["'password', '/dev/null', '/dev/null length=8 chars=digits,,,xy', seed='a'", "['I:iwmXaKHMhf10D4hPba', '37088997']"],
  ["'aws_secret', 'db.login.user', nested=true", "['admin']"],
  ["'amazon.aws.secretsmanager_secret', 'where', 'locked', region='eu-west-1', on_denied='skip'", "['eu-west-1']"],
  ["'amazon.aws.aws_secret', 'nope'", /Failed to find secret nope/],
  ["'aws_secret', 'db', secret_key='x'", /no argument "secret_key"/],
  ["'aws_ssm', '/app/db/user', '/nope', on_missing='skip'", "['admin', None]"],
  ["'amazon.aws.ssm_parameter', '/app/', bypath=true, shortnames=true", "[{'user': 'admin'}]"],
]) {
  test(`query(${call})`, async () => {
    const result = render(`{{ query(${call}) }}`);
    if (expected instanceof RegExp) await assert.rejects(result, expected);
    else assert.equal(pyRepr(await result).replaceAll(folder, ''), expected);
  });
}

test('filetree lists folders before what they hold', async () =>
  assert.deepEqual(await render("{{ q('filetree', 'tree/') | map(attribute='path') | list }}"), ['e', 'e/f']));

test("with_first_found passes over undefined names and looks in the folder of the task's module", async () => {
  const terms = variablesFrom('["{{ nope }}.txt", a.txt]');
  const found = await compute((evaluation) => evaluation.loopItems('first_found', terms, undefined, 'template'));
  assert.deepEqual(found, [join(folder, 'templates/a.txt')]);
});

test('a password and its salt are created once', async () => {
  const hash = () => render("{{ lookup('password', 'kept encrypt=md5_crypt') }}");
  assert.equal(await hash(), await hash());
  const password = await render("{{ lookup('password', 'kept') }}");
  assert.equal(readFileSync(join(folder, 'kept'), 'utf8'), `${password} salt=${(await hash()).split('$')[2]}\n`);
});

test('url follows redirects, answers a challenge, uses the proxy and keeps passwords out of errors', async (t) => {
  const server = createServer(({ url, headers }, response) => {
    if (url === '/moved') response.writeHead(302, { location: '/private' }).end();
    else if (url === '/private')
      response.writeHead(headers.authorization ? 200 : 401).end(`a\n${headers.authorization}`);
    else response.writeHead(url.startsWith('http:') ? 200 : 404).end(url);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  t.after(() => server.close());
  const host = `127.0.0.1:${server.address().port}`;
  assert.deepEqual(await render(`{{ q('url', 'http://${host}/moved', username='u', password='p') }}`), [
    'a',
    'Basic dTpw',
  ]);
  await assert.rejects(
    render(`{{ q('url', 'http://u:hush@${host}/x') }}`),
    ({ message }) => /Error 404/.test(message) && !/hush/.test(message),
  );
  const settings = { ...defaultSettings, urlLookup: new Map([['follow_redirects', 'none']]) };
  await assert.rejects(templating('', { settings }).render(`{{ q('url', 'http://${host}/moved') }}`), /Error 302/);
  const proxied = templating('', { env: { http_proxy: host, HOME: folder } });
  assert.equal(await proxied.render(`{{ lookup('url', 'http://${host}/x') }}`), `http://${host}/x`);
});

test('url reaches an https server through the proxy’s tunnel, and names a proxy that refuses or is silent', async (t) => {
  const [key, cert] = [join(folder, 'tls.key'), join(folder, 'tls.crt')];
  const subject = ['-subj', '/CN=localhost', '-addext', 'subjectAltName=IP:127.0.0.1'];
  execFileSync('openssl', ['req', '-x509', '-newkey', 'ed25519', '-nodes', '-keyout', key, '-out', cert, ...subject], {
    stdio: 'ignore',
  });
  const server = createSecureServer({ key: readFileSync(key), cert: readFileSync(cert) }, (_, response) =>
    response.end('tunnelled'),
  );
  const proxy = createServer().on('connect', ({ headers }, socket) => {
    t.after(() => socket.destroy());
    const login = atob(headers['proxy-authorization'].replace('Basic ', ''));
    if (login === 'u:wrong') socket.end('HTTP/1.1 407 No\r\n\r\n');
    if (login !== 'u:right') return;
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(connect(server.address().port, '127.0.0.1')).pipe(socket);
  });
  for (const listener of [server, proxy]) {
    await once(listener.listen(0, '127.0.0.1'), 'listening');
    t.after(() => listener.close());
  }
  const through = (password, options) =>
    templating('', { env: { https_proxy: `u:${password}@127.0.0.1:${proxy.address().port}`, HOME: folder } }).render(
      `{{ lookup('url', 'https://127.0.0.1:${server.address().port}/', ${options}) }}`,
    );
  assert.equal(await through('right', `ca_path='${cert}'`), 'tunnelled');
  assert.equal(await through('right', 'validate_certs=false'), 'tunnelled');
  await assert.rejects(through('right', 'validate_certs=true'), /self-signed/);
  await assert.rejects(through('wrong', 'timeout=10'), /the proxy answered 407/);
  await assert.rejects(through('silent', 'timeout=0.2'), /timed out/);
});
