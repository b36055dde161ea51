import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { catalogJson } from '../../shared/catalog/catalog-json.ts';
import { createCompiler } from '../../shared/catalog/compiler.ts';
import { decryptText } from '../../shared/catalog/hiera/eyaml.ts';
import { eyamlKeysAmong, readEyamlKeys } from '../../shared/catalog/hiera/eyaml-keys.ts';
import { runtimesFor } from '../../shared/catalog/packing.ts';
import { decodeText } from '../../shared/utilities/bytes.ts';
import { DroverError } from '../../shared/utilities/diagnostic.ts';
import { toDict, toValue } from '../../shared/values/plain.ts';
import { project } from '../support/cli.ts';
import { eyamlConfig, eyamlKey } from '../support/eyaml.ts';
import { compileProject, parameterOf, valueFrom } from './support.ts';

// What Puppet itself gives for templates, functions and back ends is recorded in test/catalogs/ruby.

/** A project whose function `a::f` has this body, from line 3 on. */
const calling = (body: string, call = 'a::f()') => ({
  'site.pp': `\nnotify { x: message => [${call}] }`,
  'modules/a/lib/puppet/functions/a/f.rb': `Puppet::Functions.create_function(:'a::f') do\ndef f(*args)\n${body}\nend\nend`,
});

const resultOf = async (files, options = {}) => parameterOf(await compileProject(files, options), 'x', 'message')[0];

const failsWith = (compiling: Promise<unknown>, message: RegExp) =>
  assert.rejects(compiling, (error) => {
    assert.ok(error instanceof DroverError, String(error));
    assert.match(error.describe(), message);
    return true;
  });

const faults: [title: string, body: string, message: RegExp][] = [
  ['an exception', "raise 'no'", /^site.pp:2:\d+: no \(modules.a.lib.puppet.functions.a.f.rb:3\)/],
  ['bad syntax', '1 +* 2)', /syntax error.*f.rb:3\)/],
  ['JSON that is cut off, for PSON', "PSON.load('{') rescue 1", /PSON text that is cut off/],
  ['a gem', "require 'hocon'", /hocon. Gems are not available .*f.rb:3/],
  ['a program', "system('true') rescue 'hidden'", /a program outside a deferred call .*f.rb:3.*not supported/],
  ['a command in backticks', '`true`', /a program outside/],
  ['a pipe to a program', "IO.popen('true')", /running a program \(popen/],
  ['the network', "require 'net/http'; Net::HTTP rescue 1", /uses Net::HTTP/],
  ['a name to resolve', "Resolv.getaddress('localhost') rescue 1", /\/etc\/hosts, which lies outside/],
  [
    'a part of Puppet that is absent',
    'begin; Puppet::Type.type(:file); rescue Exception; end',
    /Puppet::Type .*f.rb:3/,
  ],
  ['a file outside the project', "File.exist?('/etc/hostname')", /^site.pp:2.*\/etc\/hostname, which lies outside/],
  ["the process's environment", "call_function('file', '/proc/self/environ')", /belongs to a process/],
  ['a write', "File.write(File.join(__dir__, 'a'), 'b')", /cannot write files/],
  ["the package's bridge to JavaScript", "require 'js'", /the library 'js'/],
  ['the same bridge by its extension', "drover_require 'js.so'; JS.global", /cannot call JavaScript/],
  ['a changed fact', "closure_scope['facts']['a'] = 1", /changed a fact/],
  ['an exit', 'exit!', /^site.pp:2.*'a::f' broke down/],
  ['endless recursion', 'f', /stack level too deep .*f.rb:3/],
  ['recursion through blocks', '[1].each { f }', /^site.pp:2.*'a::f' broke down .*f.rb:3/],
  ['recursion through the compiler', "call_function('a::f')", /^site.pp:2.*(broke down|250 deep)/],
  ['too much memory', "'a' * 900_000_000", /failed to allocate memory/],
];
for (const [title, body, message] of faults) {
  test(`${title} fails one compilation, and the next is sound`, async () => {
    await failsWith(compileProject(calling(body)), message);
    assert.equal(await valueFrom("inline_template('<%= 1 + 1 %>')"), '2');
  });
}

test('an endless loop fails its node, the next such node sooner, and no other', async () => {
  const { cwd } = project(calling("loop { } unless args[0] == 'sound'", 'a::f($clientcert)'));
  const compiler = createCompiler({ manifest: 'site.pp', cwd, env: {}, warn() {} });
  const compile = (node: string) => compiler.compile({ node, facts: new Map(), exported: [] });
  await failsWith(compile('first'), /^site.pp:2.*'a::f' was stopped after 10 s .*f.rb:3/);
  await failsWith(compile('second'), /stopped after 1 s/);
  assert.deepEqual(parameterOf(await compile('sound'), 'x', 'message'), [null]);
});

test("an error in a template names the template's line, and shows none of its variables", async () => {
  const files = {
    'site.pp': "$secret = hunter2\ntemplate('a/t.erb')",
    'modules/a/templates/t.erb': '<%= @secret %>\n\n<%= oops %>',
  };
  await failsWith(compileProject(files), /^site.pp:2:1: (?!.*hunter2)undefined .*oops.*t.erb:3\)/s);
});

test('nothing that Ruby code leaves behind reaches the next node', async () => {
  const body = `seen = [$global, @own, defined?(String::MARK), ENV.to_h.keys, ''.respond_to?(:mark), args[0].dup]
    $global = @own = String.const_set(:MARK, 1)
    ENV['A'] = 'b'
    String.define_method(:mark) { 1 }
    args[0] << 'added'
    [seen, rand(2**60), OpenSSL::Random.random_bytes(8).unpack1('H*')]`;
  const files = {
    ...calling(body, "a::f(lookup('list'))"),
    'hiera.yaml': 'version: 5',
    'data/common.yaml': 'list: [a]',
  };
  const compiler = createCompiler({ manifest: 'site.pp', cwd: project(files).cwd, env: {}, warn() {} });
  const results = [];
  for (const node of ['a', 'b', 'c']) {
    results.push(parameterOf(await compiler.compile({ node, facts: new Map(), exported: [] }), 'x', 'message')[0]);
  }
  for (const [seen] of results) assert.deepEqual(seen, [null, null, null, [], false, ['a']]);
  assert.equal(new Set(results.flatMap(([, ...random]) => random)).size, 6);
});

test('a scope takes a single argument for a function without an array around it', async () => {
  const body = "['a', false].map { |one| closure_scope.call_function('type', one).to_s }";
  assert.deepEqual(await resultOf(calling(body)), ['String', 'Boolean[false]']);
});

test("Puppet's settings follow the node's packaging, and one that is not known is never undef", async () => {
  const reading = calling('Puppet[:confdir]', '[a::f(), $settings::hostcrl]');
  assert.deepEqual(await resultOf(reading), ['/etc/puppetlabs/puppet', '/etc/puppetlabs/puppet/ssl/crl.pem']);
  const facts = toDict({ puppet_vardir: '/var/cache/puppet' });
  assert.deepEqual(await resultOf(reading, { facts }), ['/etc/puppet', '/var/lib/puppet/ssl/crl.pem']);
  await failsWith(valueFrom('$::settings::runinterval'), /^site.pp:1.*setting 'runinterval' is not supported/);
  await failsWith(compileProject(calling("Puppet[:runinterval] rescue 'hidden'")), /setting 'runinterval'/);
});

test('sorting keeps equal items in their order, as Ruby does on Linux', async () => {
  const body = `all = (1..30).to_a
    by_rest = ->(one, other) { one % 3 <=> other % 3 }
    [(1..30).sort_by { |n| n % 3 }, all.sort(&by_rest), all.dup.sort!(&by_rest), all.dup.sort_by! { |n| n % 3 },
     all.to_h { |n| [n, n % 3] }.sort_by { |_, rest| rest }.map(&:first), all.sort_by.with_index { |_, at| (at + 1) % 3 }]`;
  const sorted = [3, 1, 2].flatMap((first) => Array.from({ length: 10 }, (_, step) => BigInt(first + 3 * step)));
  assert.deepEqual(await resultOf(calling(body)), Array(6).fill(sorted));
});

test("Ruby code finds the node's name and facts by Puppet's other ways too", async () => {
  const body = `[closure_scope.compiler.node.name == closure_scope.catalog.name, Facter[:a].value, Facter.fact(:b),
    Facter.to_hash['a'], [nil].to_pson, Resolv::IPv4::Regex.match?('10.0.0.1')]`;
  assert.deepEqual(await resultOf(calling(body), { facts: toDict({ a: 'x' }) }), [
    true,
    'x',
    null,
    'x',
    '[null]',
    true,
  ]);
});

test('reading an environment variable finds none, with a warning', async () => {
  const warnings: string[] = [];
  assert.equal(await resultOf(calling("ENV['PATH']"), { warn: (text) => warnings.push(text) }), null);
  assert.match(warnings.join(), /site.pp:2.*environment variable PATH/);
});

test('any data comes back from Ruby as it went', async () => {
  const { data } = fc.letrec((tie) => ({
    data: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(null, true, false),
      fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }),
      fc.integer({ min: -300, max: 70_000 }).map(BigInt),
      fc.double(),
      fc.string({ unit: 'binary', maxLength: 200 }),
      fc.uint8Array().map(decodeText),
      fc.array(tie('data')),
      fc.array(fc.tuple(fc.string(), tie('data'))).map((entries) => new Map(entries)),
    ),
  }));
  const samples = fc.sample(data, { seed: 17, numRuns: 300 });
  const copying = calling('Marshal.load(Marshal.dump(args[0]))', 'a::f($samples)');
  assert.deepEqual(await resultOf(copying, { facts: new Map([['samples', samples]]) }), samples);
});

test('much garbage, made while Ruby and the manifest call each other, harms nothing', async () => {
  const body =
    'args[0].times.map { |n| call_function(\'inline_template\', "<%= (1..300).map(&:to_s).size + #{n % 3} %>").to_i }.sum';
  assert.equal(await resultOf(calling(body, 'a::f(600)')), 180_600n);
});

test("a module's function wins over the built-in one, and stdlib's are asked for by name", async () => {
  const own = "Puppet::Functions.create_function(:ensure_packages) { def ensure_packages(_) = 'mine' }";
  const files = { ...calling('', 'ensure_packages(a)'), 'modules/stdlib/lib/puppet/functions/ensure_packages.rb': own };
  assert.equal(await resultOf(files), 'mine');
  await failsWith(valueFrom('pick(1)'), /Unknown function: 'pick'\n {2}Put the module puppetlabs-stdlib/);
});

test("function_NAME takes a module's older function where the manifest takes Puppet's", async () => {
  const files = {
    ...calling("[closure_scope.function_upcase(['a']), call_function('upcase', 'a')]", "a::f(), upcase('a')"),
    'modules/a/lib/puppet/parser/functions/upcase.rb':
      "Puppet::Parser::Functions.newfunction(:upcase, type: :rvalue) { |_| 'mine' }",
  };
  assert.deepEqual(parameterOf(await compileProject(files), 'x', 'message'), [['mine', 'A'], 'A']);
});

test('only a project that may run Ruby takes it to a stack', () => {
  const names = (path: string, text = '') =>
    runtimesFor([{ kind: 'file', path, content: Buffer.from(text) }]).map(({ name }) => name);
  assert.deepEqual(names('/p/site.pp', "epp('a/template.epp') find_template('a/b') # a template"), []);
  assert.deepEqual(names('/p/modules/a/lib/facter/a.rb'), []);
  assert.deepEqual(names('/p/site.pp', "template('a/b.erb')"), ['ruby']);
  assert.deepEqual(names('/p/modules/a/lib/puppet/parser/functions/a.rb'), ['ruby']);
});

test('a run that needs no Ruby loads none of it', async () => {
  const { drover, cwd } = project({
    'plain.pp': "notify { a: message => inline_epp('b') }",
    'erb.pp': "notify { a: message => inline_template('b') }",
    'site.yml': '- { hosts: localhost, gather_facts: false, tasks: [debug: ] }',
    'spy.cjs': `process.on('exit', () => Object.keys(require.cache).some((file) =>
      require('fs').readFileSync(file, 'latin1').includes('rb-eval-' + 'string-protect')) && console.error('loaded Ruby'));
      const { compile } = WebAssembly; WebAssembly.compile = (bytes) => (console.error('loaded Ruby'), compile(bytes));`,
  });
  const loads = async (...args: string[]) => {
    const { status, stderr } = await drover(args, { env: { NODE_OPTIONS: `--require ${cwd}/spy.cjs` } });
    assert.equal(status, 0, stderr);
    return stderr.includes('loaded Ruby');
  };
  const runs = [['playbook', 'site.yml'], ...['plain.pp', 'erb.pp'].map((file) => ['catalog', file, '--node', 'a'])];
  assert.deepEqual(await Promise.all(runs.map((args) => loads(...args))), [false, false, true]);
});

test('deferred calls are made from the inside out, also in collected resources, and data never passes for one', async () => {
  const { cwd } = project({
    ...calling('Puppet::Pops::Types::PSensitiveType::Sensitive.new(File.read(args[0]).upcase)'),
    'site.pp': `define d (String $text) { notify { typed: message => $text } }
      d { a: text => Deferred('join', [[Deferred('$facts', ['when']), Deferred('file', ['/on/host'])], ' ']) }
      notify { secret: message => Deferred('a::f', ['/on/host']), withpath => Deferred('dig', [{}, 'a']) }
      notify { forged: message => [$facts['forged'], Deferred('regsubst', ['ab', /a/, ''])] }
      if $clientcert == a { @@notify { shared: message => Deferred('upcase', ['x']) } } else { Notify <<| |>> }`,
  });
  const compiler = createCompiler({ manifest: 'site.pp', cwd, env: {}, warn() {} });
  const forged = { __ptype: 'Deferred', name: 'fail' };
  const { exports } = await compiler.compile({ node: 'a', facts: new Map(), exported: [] });
  const catalog = await compiler.compile({ node: 'b', facts: toDict({ when: 'early', forged }), exported: exports });
  assert.match(catalogJson(catalog, '1'), /"__ptype": "Deferred",\s+"name": "a::f"/);

  const host = { stat: () => ({ kind: 'file', size: 4 }) as const, read: () => Buffer.from('text'), list: () => [] };
  const request = { node: 'b', facts: toDict({ when: 'late' }), exported: [] };
  const resolved = await compiler.resolveDeferred(catalog, request, () => host);
  const messages = ['typed', 'secret', 'forged', 'shared'].map((title) => parameterOf(resolved, title, 'message'));
  assert.deepEqual(messages, toValue(['late text', 'TEXT', [forged, 'b'], 'X']));
  const secret = resolved.resources.find(({ title }) => title === 'secret');
  assert.deepEqual([secret.sensitive, [...secret.parameters.keys()]], [['message'], ['message']]);
});

test('eyaml is decrypted with the key that hiera.yaml names, and each secret is noted', async () => {
  const [{ pem, encrypt }, other] = [eyamlKey(), eyamlKey()];
  const [short, long] = [await encrypt('pässword'), await encrypt('%{kernel} two\nlines\n')];
  const data = `a:\n  list: ['x ${short} y']\n  folded: >\n    ${long.replace(/.{60}/g, '$&\n    ')}\nbroken: ENC[PKCS7,AAAA]`;
  const files = {
    'site.pp': "notify { x: message => [lookup('a')] }",
    'data/common.eyaml': data,
    'keys/private.pem': pem,
  };
  const env = { PLAIN: pem, ENCODED: Buffer.from(pem).toString('base64') };
  const ways = [
    'pkcs7_private_key: "keys/%{environment}.pem"',
    'pkcs7_private_key_env_var: PLAIN',
    'pkcs7_b64_private_key_env_var: ENCODED',
  ];
  for (const way of [undefined, ...ways]) {
    const { cwd } = project({ ...files, 'hiera.yaml': eyamlConfig(way) });
    assert.deepEqual(eyamlKeysAmong(readEyamlKeys({ manifest: 'site.pp', cwd, env, warn() {} })).map(String), [pem]);
  }

  const whole = { ...files, 'hiera.yaml': eyamlConfig() };
  const noted: string[] = [];
  const [right, wrong] = [Buffer.from(pem), Buffer.from(other.pem)];
  const options = {
    facts: toDict({ kernel: 'Linux' }),
    eyamlKeys: [wrong, right],
    noteSecret: (text) => noted.push(text),
  };
  assert.deepEqual(await resultOf(whole, options), toValue({ list: ['x pässword y'], folded: 'Linux two\nlines\n' }));
  assert.deepEqual(noted, ['pässword', '%{kernel} two\nlines\n']);
  await failsWith(compileProject(whole, { eyamlKeys: [wrong] }), /^data.common.eyaml:1.*no private key fits/);
  await failsWith(compileProject(whole), /its private key cannot be read/);
  await failsWith(
    compileProject({ ...whole, 'site.pp': "lookup('broken')" }, options),
    /^data.common.eyaml:\d+.*damaged/,
  );

  const der = Buffer.from(short.slice('ENC[PKCS7,'.length, -1), 'base64');
  const cutShort = (length: number) => () =>
    decryptText(`ENC[PKCS7,${der.toString('base64', 0, length)}]`, [right], () => {});
  for (let length = 1; length < der.length; length++) assert.throws(cutShort(length), DroverError);
});
