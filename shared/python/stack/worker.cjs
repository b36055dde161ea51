// One Pyodide interpreter in a worker thread, where Python may block. See `pyodide.ts` for the other side.
const { readdirSync, realpathSync, statSync } = require('node:fs');
const { hostname } = require('node:os');
const { join } = require('node:path');
const { receiveMessageOnPort, threadId, workerData } = require('node:worker_threads');

const { folder, env, sources, preload, port, counts } = workerData;
const [toWorker, fromWorker] = [0, 1];
let lastWords = '';

/** What a plugin prints may be secret, so it stays out of the function's log. */
function hear(text) {
  lastWords = `${lastWords}${text}\n`.slice(-300);
}

for (const level of ['log', 'warn', 'error']) console[level] = hear;

/** Plugins see the function's files under their own paths. Python's library and devices are Pyodide's. */
function mountFiles({ FS }) {
  for (const name of readdirSync('/').filter((each) => !['lib', 'dev', 'proc', 'sys'].includes(each))) {
    const root = `/${name}`;
    if (!statSync(root, { throwIfNoEntry: false })?.isDirectory()) continue;
    FS.mkdirTree(root);
    FS.mount(FS.filesystems.NODEFS, { root: realpathSync(root) }, root);
  }
  FS.chdir(env.PWD);
}

function readLine() {
  for (;;) {
    const count = Atomics.load(counts, toWorker);
    const received = receiveMessageOnPort(port);
    if (received) return received.message;
    Atomics.wait(counts, toWorker, count);
  }
}

function post(message) {
  port.postMessage(message);
  Atomics.add(counts, fromWorker, 1);
  Atomics.notify(counts, fromWorker);
}

process.on('exit', (code) => post({ cause: `exit code ${code} ${lastWords}`.trim() }));

const never = new Int32Array(new SharedArrayBuffer(4));
const system = {
  readLine,
  writeLine: post,
  sleep: (seconds) => void Atomics.wait(never, 0, 0, seconds * 1000),
  pid: process.pid * 1000 + threadId,
  uid: process.getuid(),
  gid: process.getgid(),
  host: hostname(),
};

async function load(options) {
  const { loadPyodide } = require(join(folder, 'pyodide.js'));
  const pyodide = await loadPyodide({ indexURL: folder, stdin: () => null, stdout: hear, stderr: hear, ...options });
  mountFiles(pyodide);
  return pyodide;
}

async function warmUp() {
  const pyodide = await load({ _makeSnapshot: true });
  const given = JSON.stringify(JSON.stringify({ env, sources, preload }));
  pyodide.runPython(`given = ${given}\n${workerData.start}`);
  const memory = pyodide.makeMemorySnapshot();
  const snapshot = new Uint8Array(new SharedArrayBuffer(memory.length));
  snapshot.set(memory);
  post({ snapshot });
  return pyodide;
}

async function restore(snapshot) {
  const { default: create } = await import(join(folder, 'pyodide.asm.mjs'));
  // Pyodide copies the snapshot into a memory of the usual size, which Ansible has outgrown.
  async function createPyodideModule(settings) {
    const created = await create(settings);
    while (created.HEAP8.length < snapshot.length) created._malloc(2 ** 20);
    return created;
  }
  return load({ _loadSnapshot: snapshot.slice(), createPyodideModule });
}

async function main() {
  const { snapshot } = workerData;
  const pyodide = await (snapshot ? restore(snapshot) : warmUp());
  pyodide.pyimport('drover_pyodide').serve(system);
}

main().catch((error) => {
  const said = String(error?.message ?? error).trim();
  post({ cause: `${said.slice(-300)} ${lastWords}`.trim() });
});
