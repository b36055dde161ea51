// Simulated hosts through the real engine and AWS adapters, on the emulators. Counts requests and write units.
// Usage: node --import tsx test/bench/scale.ts [--long] [HOSTS...]
import { parseArgs } from 'node:util';
import { measureScale } from './simulated-fleet.ts';

const { values, positionals } = parseArgs({ options: { long: { type: 'boolean' } }, allowPositionals: true });
const sizes = positionals.length > 0 ? positionals.map(Number) : [1000, 10_000];
const rows = [];
for (const hosts of sizes) rows.push(await measureScale(hosts, values.long ? 'long' : 'short'));
console.log(JSON.stringify(rows, null, 1));
