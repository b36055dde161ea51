import { readFileSync } from 'node:fs';

const plugins = ['filter_plugins/mixed.py', 'lookup_plugins/around.py'];

/** Plugins of which Pyodide can run some. */
export const pluginFiles = Object.fromEntries(
  plugins.map((name) => [name, readFileSync(new URL(`fixtures/project/${name}`, import.meta.url), 'utf8')]),
);

export const playOf = (...tasks: string[]) =>
  `- hosts: all\n  gather_facts: false\n  tasks:\n${tasks.map((task) => `    - ${task}\n`).join('')}`;
