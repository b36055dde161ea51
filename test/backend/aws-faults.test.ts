import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { dirname } from 'node:path';
import { beforeEach, test } from 'node:test';
import { mockClient } from 'aws-sdk-client-mock';
import fc from 'fast-check';
import { createCaller } from '../../shared/backend/aws/call.ts';
import { awsPorts } from '../../shared/backend/aws/ports.ts';
import { formatMessage, parseMessage } from '../../shared/backend/aws/queue.ts';
import { DynamoDBClient, S3Client, SQSClient, SSMClient } from '../../shared/backend/aws/sdk.ts';
import { Interruption } from '../../shared/utilities/diagnostic.ts';

const [tables, queues, bucket, parameters] = [DynamoDBClient, SQSClient, S3Client, SSMClient].map((client) =>
  mockClient(client),
);
const resources = {
  runsTable: 'runs',
  factsTable: 'facts',
  bucket: 'blobs',
  sliceQueue: 'slices',
  sweepQueue: 'sweeps',
};
const env = {
  AWS_REGION: 'us-east-1',
  AWS_ENDPOINT_URL: 'http://127.0.0.1:1',
  AWS_ACCESS_KEY_ID: 'a',
  AWS_SECRET_ACCESS_KEY: 'b',
};
let pauses;
const caller = createCaller((message) => new Interruption(message), {
  sleep: async (pause) => void pauses.push(pause),
});
const { store, facts, queue, blobs, secrets } = awsPorts(resources, env, caller);

const inputs = (mock) => mock.calls().map(({ args }) => args[0].input);
const failure = (fields) => Object.assign(new Error('refused'), fields);
const stored = (sort) => ({ pk: { S: 'p' }, sk: { S: sort }, tag: { S: 't' }, expiresAt: { N: '1' } });
const slices = (count) => Array.from({ length: count }, (_, slice) => ({ kind: 'slice', run: 'r', slice }));

beforeEach(() => {
  pauses = [];
  for (const mock of [tables, queues, bucket, parameters]) mock.reset();
});

const transient = [
  { name: 'ProvisionedThroughputExceededException' },
  { name: 'ThrottlingException' },
  { name: 'TimeoutError' },
  { code: 'ECONNRESET' },
  { name: 'InternalServerError', $metadata: { httpStatusCode: 500 } },
];
for (const fields of transient) {
  test(`a call is repeated after ${fields.name ?? fields.code}`, async () => {
    tables
      .onAnyCommand()
      .rejectsOnce(failure(fields))
      .resolves({ Item: stored('a') });
    assert.equal((await store.get({ partition: 'p', sort: 'a' })).token, 't');
    assert.equal(inputs(tables)[1].ConsistentRead, true);
  });
}

test('endless throttling ends in an interruption, after ever longer pauses', async () => {
  tables.onAnyCommand().rejects(failure({ name: 'ThrottlingException' }));
  await assert.rejects(
    store.putIf({ partition: 'p', sort: 'a', token: 't', data: Buffer.alloc(0), expiresAt: 1 }),
    Interruption,
  );
  assert.ok(pauses.length >= 5);
  assert.deepEqual(
    pauses,
    pauses.toSorted((a, b) => a - b),
  );
});

test('a refusal is not repeated, and names the resource', async () => {
  bucket.onAnyCommand().rejects(failure({ name: 'AccessDenied', $metadata: { httpStatusCode: 403 } }));
  await assert.rejects(blobs.get('keys/1'), /keys\/1 in the bucket blobs: refused \(AccessDenied\)/);
  assert.equal(bucket.calls().length, 1);
});

test('a download that breaks off starts again', async () => {
  const broken = { transformToByteArray: () => Promise.reject(failure({ code: 'ECONNRESET' })) };
  const whole = { transformToByteArray: async () => new Uint8Array([1]) };
  bucket.onAnyCommand().resolvesOnce({ Body: broken }).resolves({ Body: whole });
  assert.deepEqual(await blobs.get('runs/1/a'), Buffer.from([1]));
});

test('a burst of reads waits for sockets outside the SDK, and holds up no conditional write', async () => {
  let resolve;
  const promise = new Promise((answer) => {
    resolve = answer;
  });
  tables.onAnyCommand().callsFake(async ({ Item }) => (Item ? {} : promise));
  const reads = Array.from({ length: 500 }, (_, slice) => store.query(`log#${slice}`));
  assert.ok(await store.putIf({ partition: 'p', sort: 'a', token: 't', data: Buffer.alloc(0), expiresAt: 1 }));
  assert.ok(tables.calls().length < 50);
  resolve({});
  assert.equal((await Promise.all(reads)).length, 500);
});

test('an empty page is not the end of a query', async () => {
  tables
    .onAnyCommand()
    .resolvesOnce({ Items: [], LastEvaluatedKey: stored('a') })
    .resolves({ Items: [stored('b')] });
  assert.deepEqual(
    (await store.query('p')).map(({ sort }) => sort),
    ['b'],
  );
  assert.deepEqual(inputs(tables)[1].ExclusiveStartKey, stored('a'));
});

test('an empty page is not the end of the parameters', async () => {
  parameters
    .onAnyCommand()
    .resolvesOnce({ NextToken: 'n' })
    .resolves({ Parameters: [{ Name: '/a/b', Value: 'c' }] });
  assert.deepEqual(await secrets.parametersByPath('/a', {}), new Map([['/a/b', 'c']]));
});

test('unprocessed keys are read again, for as long as there is progress', async () => {
  tables.onAnyCommand().callsFake(({ RequestItems }) => {
    const [first, ...Keys] = RequestItems.runs.Keys;
    return { Responses: { runs: [stored(first.sk.S)] }, UnprocessedKeys: { runs: { Keys } } };
  });
  const sorts = [...'abcdefghijkl'];
  const items = await store.getMany(sorts.map((sort) => ({ partition: 'p', sort })));
  assert.deepEqual(
    items.map(({ sort }) => sort),
    sorts,
  );
});

test('unprocessed facts are written again, and never dropped silently', async () => {
  const entries = new Map([...'abc'].map((host) => [host, { facts: new Map(), storedAt: 1 }]));
  tables.onAnyCommand().callsFake(({ RequestItems }) => ({ UnprocessedItems: { facts: RequestItems.facts.slice(1) } }));
  await facts.putMany(entries, 1.5);
  assert.deepEqual(
    inputs(tables).map(({ RequestItems }) => RequestItems.facts.length),
    [3, 2, 1],
  );
  assert.deepEqual(inputs(tables)[0].RequestItems.facts[0].PutRequest.Item.expiresAt, { N: '2' });
  tables.onAnyCommand().callsFake(({ RequestItems }) => ({ UnprocessedItems: RequestItems }));
  await assert.rejects(facts.putMany(entries, 1), /3 entries unprocessed/);
});

test('large facts lie where the bucket keeps them for as long as their item', async () => {
  const entries = new Map([['a', { facts: new Map([['noise', randomBytes(400_000).toString('hex')]]), storedAt: 1 }]]);
  for (const mock of [tables, bucket]) mock.onAnyCommand().resolves({});
  for (const days of [30, 90]) await facts.putMany(entries, Date.now() / 1000 + days * 86_400);
  assert.deepEqual(
    inputs(bucket).map(({ Key }) => dirname(Key)),
    ['facts/expiring', 'facts'],
  );
});

test('only the failed entries of a batch are sent again', async () => {
  queues
    .onAnyCommand()
    .resolvesOnce({ Failed: [{ Id: '1', SenderFault: false, Code: 'InternalError' }] })
    .resolves({});
  await queue.send(slices(3));
  assert.deepEqual(
    inputs(queues)[1].Entries.map(({ MessageBody }) => parseMessage(MessageBody).slice),
    [1],
  );
});

test('an entry that SQS refuses fails the send', async () => {
  queues.onAnyCommand().resolves({ Failed: [{ Id: '0', SenderFault: true, Code: 'InvalidMessageContents' }] });
  await assert.rejects(queue.send(slices(1)), /InvalidMessageContents/);
});

test('messages go to the queue of their kind, ten at a time, within the longest delay', async () => {
  queues.onAnyCommand().resolves({});
  await queue.send([...slices(12), { kind: 'sweep', run: 'r', round: 0 }], 5000);
  const sent = inputs(queues).map(({ QueueUrl, Entries }) => [
    QueueUrl,
    Entries.length,
    Entries[0].DelaySeconds,
    Entries[0].MessageGroupId,
  ]);
  assert.deepEqual(sent, [
    ['slices', 10, 900, 'r'],
    ['slices', 2, 900, 'r'],
    ['sweeps', 1, 900, 'r'],
  ]);
});

test('any message survives the trip as printable ASCII', () => {
  const text = fc.array(fc.integer({ min: 0, max: 0xffff })).map((units) => String.fromCharCode(...units));
  const survives = fc.property(text, (run) => {
    const body = formatMessage({ kind: 'slice', run, slice: 1 });
    assert.match(body, /^[ -~]*$/);
    assert.deepEqual(parseMessage(body), { kind: 'slice', run, slice: 1 });
  });
  fc.assert(survives, { seed: 1 });
  assert.throws(() => parseMessage('{"version":2,"kind":"slice","run":"r","slice":1}'), /not one of ours/);
});
