// Fails if a folder holds more source files than a reader can survey.
import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { root } from './prepare.mjs';

const mostFiles = 25;
const trees = ['cli', 'functions', 'infra', 'library', 'scripts', 'shared', 'test'];

const files = trees.flatMap((tree) =>
  readdirSync(join(root, tree), { recursive: true }).map((file) => join(tree, file)),
);
const counts = new Map();
for (const file of files.filter((name) => /\.(ts|mjs|py|sh)$/.test(name))) {
  counts.set(dirname(file), (counts.get(dirname(file)) ?? 0) + 1);
}
for (const [folder, count] of counts) {
  if (count <= mostFiles) continue;
  console.error(`${folder} holds ${count} source files, and the limit is ${mostFiles}. Group some in a subfolder.`);
  process.exitCode = 1;
}
