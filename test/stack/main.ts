import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, readFileSync } from 'node:fs';
import { constants } from 'node:os';
import { join, resolve } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { findSshKey } from './ssh-key.ts';
import { startLocalStack } from './stack.ts';
import { projectRoot } from './synth.ts';

function wholeNumber(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number above 0.');
  return Number(text);
}

const program = new Command('test/local-stack')
  .description('Runs COMMAND against the built functions on local emulators. DROVER_DIST names the build folder.')
  .argument('<command...>')
  .option('--ssh-key <file>', "the stack's key (default: the one that COMMAND would use)")
  .option('--known-hosts <file>', "the stack's known hosts")
  .option('--bastion <address>', "the stack's bastion")
  .option('--config <file>', "the stack's configuration file")
  .option('--vault-password-file <file>', "the stack's vault password")
  .option('--python-layer <folder>', "the stack's pythonLayer, unpacked")
  .option('--hosts-per-executor <n>', 'the hosts in one slice', wholeNumber)
  .option('--concurrency <n>', 'the most executors at once', wholeNumber)
  .option('--account-concurrency <n>', 'the most invocations at once, of all functions together', wholeNumber)
  .option('--latency <milliseconds>', 'a delay on every AWS call', (text) => (text === '0' ? 0 : wholeNumber(text)))
  .option('--cut-off <services>', 'executors have no route to these, such as sqs,s3 or *', (text) => text.split(','))
  .option('--deny <rule>', "IAM refuses a function's call, such as '*Executor* s3:GetObject'", (text) => [text])
  .option('--instances <fleet>', "reach the fleet's hosts through Session Manager, with pushed keys")
  .option('--session-faults <seed>', "drop, repeat and reorder sessions' frames, and throttle their calls")
  .option('--timeout <seconds>', "shortens the functions' timeouts", wholeNumber)
  .option('--chaos <seed>', 'kill executors, repeat and delay messages, throttle and drop responses')
  .option('--call-log <file>', 'append each AWS call, as a line of JSON')
  .option('--traffic <file>', 'append the body of each AWS request')
  .option('--function-log <file>', 'append what the functions print')
  .passThroughOptions();

async function runCommand([file = '', ...args]: string[], stackEnv: Record<string, string>): Promise<number> {
  // The caller's own AWS settings could lead to a real account.
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('AWS_'));
  const child = spawn(file, args, { stdio: 'inherit', env: { ...Object.fromEntries(inherited), ...stackEnv } });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, () => child.kill(signal));
  const [code, signal] = await once(child, 'exit');
  return code ?? 128 + constants.signals[signal as NodeJS.Signals];
}

export async function main(): Promise<number> {
  const { args: command } = program.parse();
  const { sshKey, knownHosts, bastion, hostsPerExecutor, concurrency, timeout, chaos, callLog, functionLog } =
    program.opts();
  const { traffic, config, vaultPasswordFile, pythonLayer } = program.opts();
  const { accountConcurrency, latency, cutOff, deny, instances, sessionFaults } = program.opts();
  const tags = instances && { Fleet: 'local' };
  const key = instances ? undefined : sshKey ? readFileSync(sshKey, 'utf8') : findSshKey(command, process.env);
  const warn = (message: string) => console.error(`local-stack: ${message}`);
  const stack = await startLocalStack({
    props: {
      hostsPerExecutor,
      bastion,
      knownHosts: knownHosts && readFileSync(knownHosts, 'utf8'),
      sessionManager: tags,
      instanceConnect: tags,
      sshKey: tags && [],
    },
    configFile: config ?? (vaultPasswordFile && join(projectRoot, 'test/stack/fixtures/vault.yml')),
    code: join(process.env.DROVER_DIST ?? join(projectRoot, 'dist'), 'lambda'),
    secrets: {
      ...(key && { 'drover/ssh-key': key }),
      ...(vaultPasswordFile && { 'drover/vault': readFileSync(vaultPasswordFile, 'utf8') }),
    },
    pythonLayer: pythonLayer && resolve(pythonLayer),
    concurrency,
    accountConcurrency,
    latencyMilliseconds: latency,
    cutOff,
    denied: deny,
    sessionFaultSeed: sessionFaults,
    instances,
    timeoutSeconds: timeout,
    chaosSeed: chaos,
    onCall(call, body) {
      if (callLog) appendFileSync(callLog, `${JSON.stringify(call)}\n`);
      if (traffic) appendFileSync(traffic, body);
    },
    onLog(name, line) {
      if (functionLog) appendFileSync(functionLog, `${line}\n`);
      // Anything but a structured line is a crash.
      if (!line.startsWith('{') || line.includes('"level":"ERROR"')) warn(`${name}: ${line}`);
    },
    onWarning: warn,
  });
  try {
    for (const entry of ['orchestrator', 'executor']) stack.lambda.warmUp(stack.lambda.nameOf(entry));
    return await runCommand(command, stack.env);
  } finally {
    // An executor ends its sessions after the run's end.
    if (instances) await stack.lambda.untilIdle(10);
    await stack.stop();
    if (stack.instances) console.error(stack.instances.summary());
    if (stack.chaos) console.error(stack.chaos.summary());
  }
}
