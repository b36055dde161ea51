import assert from 'node:assert/strict';
import { test } from 'node:test';
import { KnownSecrets } from '../../shared/formats/secrets.ts';
import { LiveOutput } from '../../shared/run/work/live.ts';
import { Running } from '../../shared/transport/journal/running.ts';

/** Follows 1,000 hosts for ten seconds of a clock that does not wait. `printedBy` gives all that a host has printed. */
async function follow(hostsPerSlice, printedBy, { endsInLook = -1 } = {}) {
  const seen = { events: [], writes: 0, looks: 0 };
  const slices = Array.from({ length: 1000 / hostsPerSlice }, async (_, slice) => {
    const stop = new AbortController();
    const over = new Promise((resolve) => stop.signal.addEventListener('abort', resolve));
    let now = 0;
    async function sleep(milliseconds) {
      await new Promise(setImmediate);
      now += milliseconds;
      if (now > 10_000) stop.abort();
      stop.signal.throwIfAborted();
    }
    const [platform, workspace] = [{ clock: { now: () => now, sleep } }, { secrets: new KnownSecrets() }];
    const open = { platform, workspace, request: { live: 'lines' }, preparation: { hostsPerSlice } };
    const notes = new Map();
    const ledger = {
      notes,
      note: notes.set.bind(notes),
      emit: (event) => seen.events.push(event),
      flush: () => seen.writes++,
    };
    const live = new LiveOutput({ open, roster: { size: 1000 } }, ledger, stop.signal);
    for (let host = slice * hostsPerSlice; host < (slice + 1) * hostsPerSlice; host += 1) {
      const command = new Running('0', {}, async (peek) => {
        seen.looks += 1;
        if (host === endsInLook) return void ended({ stdout: printedBy(host, now), stderr: Buffer.alloc(0) });
        return command.rest({ stdout: printedBy(host, now), stderr: Buffer.alloc(0) }, peek.seen, peek.most);
      });
      const ended = live.watch('1', `h${host}`, command);
    }
    await over;
  });
  await Promise.all(slices);
  return seen;
}

const chatter = Buffer.from('a line of some length\n'.repeat(50_000));

for (const hostsPerSlice of [1000, 50, 5]) {
  test(`1,000 chatty hosts in slices of ${hostsPerSlice} stay within the run's bounds, with notes`, async () => {
    const { events, writes, looks } = await follow(hostsPerSlice, (_, now) => chatter.subarray(0, now * 100 + 7));
    const lines = events.flatMap((event) => event.lines);
    assert.deepEqual([...new Set(lines)], ['a line of some length']);
    assert.ok(writes <= 600 && looks <= 3400 && lines.join().length < 2_000_000, `${writes} writes, ${looks} looks`);
    assert.deepEqual([...new Set(events.map(({ thinned }) => thinned))].sort(), ['hosts', 'lines']);
  });
}

test('a command that ends during its first look still shows its lines', async () => {
  const { events } = await follow(1000, (host) => Buffer.from(host === 0 ? 'late\n' : ''), { endsInLook: 0 });
  assert.deepEqual(
    events.flatMap(({ lines }) => lines),
    ['late'],
  );
});

test('hosts that say nothing make way for one that does', async () => {
  const { events } = await follow(1000, (host) => Buffer.from(host === 250 ? 'here\n' : ''));
  assert.deepEqual(
    events.flatMap(({ host, lines }) => lines.map((line) => [host, line])),
    [['h250', 'here']],
  );
});
