import assert from 'node:assert/strict';
import { test } from 'node:test';
import { decode, encode } from '../../shared/formats/codec.ts';
import { PythonHost } from '../../shared/python/host.ts';
import { InterpreterPool } from '../../shared/python/pool.ts';
import { findRuntime } from '../../shared/python/runtime.ts';
import { Template, tuple, Vaulted } from '../../shared/values/value.ts';

const runtime = findRuntime(process.env);
const program = { name: 'drover_echo', source: 'def echo(request, value):\n    return request.ask("again", value)' };
const start = () => new PythonHost((listener) => runtime.open(process.env, listener));
const again = (_question, [value]) => value;

for (const canFork of [true, false]) {
  test(`calls that wait for each other all run, ${canFork ? 'in copies' : 'in new interpreters'}`, async () => {
    const pool = new InterpreterPool({ canFork, mostInterpreters: 2 }, start, async () => {});
    let release: (value: string) => void;
    const second = new Promise<string>((resolve) => {
      release = resolve;
    });
    const hosts = new Set();
    const ask = (answer) => pool.run((host) => hosts.add(host) && host.call(program, 'echo', [null], answer));
    const answers = await Promise.all([ask(() => second), ask(() => release('met') ?? 'went'), ask(() => 'queued')]);
    assert.deepEqual(answers, ['met', 'went', 'queued']);
    assert.equal(hosts.size, 2);
  });
}

test('seeded values cross both ways unchanged, waited for or not', async () => {
  let state = 16;
  const next = (count) => {
    state = (state * 48271) % 2147483647;
    return state % count;
  };
  const text = () =>
    Array.from({ length: next(6) }, () => ['\n', '\r', '"', '\\', '{{', 'é', '𝒳', '\u2028', '\0'][next(9)]).join('');
  const items = (depth) => Array.from({ length: next(4) }, () => value(depth + 1));
  const kinds = [
    () => null,
    text,
    () => BigInt(next(1e6)) ** 5n,
    () => next(100) / 4,
    () => Buffer.from(text()),
    () => new Template(text()),
    () => new Vaulted(text()),
    items,
    (depth) => tuple(items(depth)),
    (depth) => new Map(items(depth).map((item) => [text(), item])),
  ];
  const value = (depth) => kinds[next(depth > 3 ? 7 : kinds.length)](depth);
  const host = start();
  for (const sent of [...Array.from({ length: 200 }, () => value(0)), 'long'.repeat(500_000)]) {
    assert.deepEqual(await host.call(program, 'echo', [sent], again), decode(encode(sent)));
    assert.deepEqual(host.callNow(program, 'echo', [sent], again), decode(encode(sent)));
  }
  host.stop();
});
