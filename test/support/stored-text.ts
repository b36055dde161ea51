// Prints all that can be read of the stored runs and facts without a key: raw, and with its parts inflated.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, inflateRawSync } from 'node:zlib';
import { CloudFormationClient, DescribeStacksCommand } from '@aws-sdk/client-cloudformation';
import { DynamoDBClient, ListTablesCommand, paginateScan } from '@aws-sdk/client-dynamodb';
import { GetObjectCommand, ListObjectsV2Command, S3Client } from '@aws-sdk/client-s3';
import { open } from 'lmdb';
import { embeddedHome } from '../../shared/backend/embedded/home.ts';

function print(bytes) {
  console.log(bytes.toString('latin1'));
  // A deflated part follows a byte of 1, wherever its record puts it.
  const starts = [...bytes.keys()].filter((index) => bytes[index - 1] === 1);
  for (const unpack of [
    () => gunzipSync(bytes),
    ...starts.map((start) => () => inflateRawSync(bytes.subarray(start))),
  ]) {
    try {
      console.log(unpack().toString('latin1'));
    } catch {}
  }
}

async function printStack() {
  const tables = new DynamoDBClient();
  for (const TableName of (await tables.send(new ListTablesCommand())).TableNames)
    for await (const { Items } of paginateScan({ client: tables }, { TableName }))
      for (const { B, S = '' } of Items.flatMap(Object.values)) print(Buffer.from(B ?? S));
  const bucket = new S3Client({ forcePathStyle: true });
  const { bucket: Bucket } = await resources();
  for (const { Key } of (await bucket.send(new ListObjectsV2Command({ Bucket }))).Contents) {
    // A bundle is the project itself.
    if (Key.startsWith('bundles/')) continue;
    const { Body } = await bucket.send(new GetObjectCommand({ Bucket, Key }));
    print(Buffer.from(await Body.transformToByteArray()));
  }
}

async function resources() {
  const { Stacks } = await new CloudFormationClient().send(
    new DescribeStacksCommand({ StackName: process.env.DROVER_STACK }),
  );
  return Stacks[0].Outputs.map(({ OutputValue }) => OutputValue)
    .filter((value) => value.startsWith('{'))
    .map((value) => JSON.parse(value))[0];
}

function printHome() {
  const folder = join(embeddedHome(process.env), 'store');
  for (const path of readdirSync(folder, { recursive: true }).map((name) => join(folder, name))) {
    if (path.endsWith('.mdb')) console.log(readFileSync(path, 'latin1'));
    else if (path.includes('blobs') && statSync(path).isFile()) print(readFileSync(path));
  }
  const items = open({ path: join(folder, 'data.mdb') }).openDB({
    name: 'items',
    encoding: 'binary',
    keyEncoding: 'binary',
  });
  for (const { value } of items.getRange()) print(value);
}

if (process.env.DROVER_STACK) await printStack();
else printHome();
