// The floor: one bastion connection, one shell per host, hosts in lockstep, and no journal or results.
// Usage: node bare-ssh.cjs commands|ping FLEET_FOLDER HOSTS [own-shell]
// With own-shell each command gets a /bin/sh of its own, as Ansible's `shell` promises.
const { once } = require('node:events');
const { readFileSync } = require('node:fs');
const { connect } = require('node:net');
const { createInterface } = require('node:readline');
const { promisify } = require('node:util');
const { Client } = require('ssh2');

const [workload, folder, count, ownShell] = process.argv.slice(2);
const hostKey = readFileSync(`${folder}/host_key.pub`, 'utf8').split(/\s/)[1];
const login = {
  username: 'ops',
  privateKey: readFileSync(`${folder}/key`),
  hostVerifier: (key) => key.toString('base64') === hostKey,
  algorithms: { kex: ['curve25519-sha256'] },
};

async function logIn(sock) {
  const client = new Client().connect({ ...login, sock });
  await once(client, 'ready');
  return { exec: promisify(client.exec.bind(client)), tunnel: promisify(client.forwardOut.bind(client)) };
}

async function openShell(bastion, host) {
  const client = await logIn(await bastion.tunnel('127.0.0.1', 0, host, 22));
  const shell = await client.exec('exec sh');
  const lines = createInterface(shell)[Symbol.asyncIterator]();
  return async (command) => {
    shell.write(ownShell ? `/bin/sh -c '${command}'\n` : `${command}\n`);
    return (await lines.next()).value;
  };
}

async function main() {
  const bastion = await logIn(connect({ host: 'bastion', port: 22, noDelay: true }));
  // sshd turns Nagle's algorithm off only on a connection that has had a session.
  bastion.exec('true');
  const shells = await Promise.all(Array.from({ length: count }, (_, index) => openShell(bastion, `h${index + 1}`)));
  let last = await Promise.all(shells.map((run) => run(workload === 'ping' ? 'echo' : 'echo 1 | tee /var/tmp/steps')));
  for (let step = 2; workload === 'commands' && step <= 30; step += 1) {
    last = await Promise.all(
      shells.map((run, index) => run(`echo ${Number(last[index]) + 1} | tee -a /var/tmp/steps`)),
    );
  }
  process.exit(0);
}

main();
