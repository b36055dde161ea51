import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { decodeFrame, encodeFrame } from '../../shared/transport/ssm/frames.ts';
import { Sequencer } from '../../shared/transport/ssm/sequencer.ts';

test('a frame comes back as it went, and a damaged payload is dropped', () => {
  const property = fc.property(
    fc.nat(2 ** 31 - 1),
    fc.uint8Array({ minLength: 1 }),
    fc.nat(),
    (sequence, bytes, place) => {
      const frame = { type: 'input_stream_data', sequence, payloadType: 1, payload: Buffer.from(bytes) };
      const encoded = encodeFrame(frame);
      const { id, ...decoded } = decodeFrame(encoded);
      assert.deepEqual(decoded, frame);
      assert.match(id, /^\w{8}-\w{4}-4\w{3}-\w{4}-\w{12}$/);
      encoded[120 + (place % bytes.length)] ^= 1;
      assert.equal(decodeFrame(encoded), undefined);
    },
  );
  fc.assert(property, { seed: 1 });
});

test('bytes arrive once and in order over frames that are dropped, repeated and late', (context) => {
  context.mock.timers.enable({ apis: ['setTimeout'] });
  let now = 0;
  context.mock.method(performance, 'now', () => now);
  const fates = fc.infiniteStream(fc.constantFrom([], [0], [0], [0], [0, 30], [300]));
  const chunks = fc.array(fc.nat(5000), { maxLength: 30 });
  const property = fc.property(chunks, fates, (sizes, fate) => {
    const received = [];
    const to = (side) => (bytes) => {
      assert.ok(bytes.length <= 120 + 1024);
      for (const delay of fate.next().value) setTimeout(() => sides[side].receive(decodeFrame(bytes)), delay);
    };
    const sides = [
      new Sequencer({ sends: 'input_stream_data', transmit: to(1), deliver() {} }),
      new Sequencer({ sends: 'output_stream_data', transmit: to(0), deliver: ({ payload }) => received.push(payload) }),
    ];
    const sent = sizes.map((size, index) => Buffer.alloc(size, `${index},`));
    for (const chunk of sent) sides[0].send(1, chunk);
    for (const end = now + 30_000; now < end; now += 50) context.mock.timers.tick(50);
    for (const side of sides) side.stop();
    assert.deepEqual(Buffer.concat(received), Buffer.concat(sent));
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});
