import type { Contender } from './contenders.ts';
import type { Race, Results } from './race.ts';

/** A figure beside its target. The value is NaN if a contender that it needs did not run. */
export interface Verdict {
  readonly title: string;
  readonly value: number;
  readonly unit: string;
  readonly least?: number | undefined;
  readonly most?: number | undefined;
}

export interface Row extends Race {
  judge(results: Results, earlier: Readonly<Record<string, Results>>): Verdict[];
}

const commandTasks = 30;

function ratio(results: Results, slow: Contender, fast: Contender, run: 'first' | 'again' = 'again') {
  const value = (results[slow]?.[run] ?? NaN) / (results[fast]?.[run] ?? NaN);
  return { title: `${slow} / ${fast}${run === 'first' ? ', first run' : ''}`, value, unit: 'x' };
}

const againstPeers = (results: Results, least: number, leastAtFirst?: number): Verdict[] => [
  ratio(results, 'ansible', 'drover'),
  { ...ratio(results, 'mitogen', 'drover'), least },
  ...(leastAtFirst ? [{ ...ratio(results, 'mitogen', 'drover', 'first'), least: leastAtFirst }] : []),
];

const onStack = (results: Results): Verdict => ({ ...ratio(results, 'stack', 'drover'), most: 2 });

function barrier({ slices, stack }: Results): Verdict {
  const value = (((slices?.again ?? NaN) - (stack?.again ?? NaN)) * 1000) / commandTasks;
  return { title: 'a barrier between two slices', value, unit: ' ms', most: 50 };
}

export const rows: Readonly<Record<string, Row>> = {
  commands: {
    workload: 'commands',
    hosts: 10,
    contenders: ['ansible', 'mitogen', 'bare', 'bare-sh', 'drover', 'stack', 'slices'],
    judge: (results) => [
      ...againstPeers(results, 14),
      { ...ratio(results, 'drover', 'bare'), most: 1.5 },
      ratio(results, 'drover', 'bare-sh'),
      onStack(results),
      barrier(results),
    ],
  },
  distant: {
    workload: 'commands',
    hosts: 10,
    rtt: 30,
    contenders: ['mitogen', 'bare', 'bare-sh', 'drover'],
    judge: (results) => [
      ...againstPeers(results, 7),
      ratio(results, 'drover', 'bare'),
      ratio(results, 'drover', 'bare-sh'),
    ],
  },
  converge: {
    workload: 'converge',
    hosts: 10,
    contenders: ['ansible', 'mitogen', 'drover', 'stack'],
    judge: (results) => [...againstPeers(results, 12, 9), onStack(results)],
  },
  baseline: {
    workload: 'baseline',
    hosts: 4,
    contenders: ['drover', 'stack', 'singles'],
    judge: (results) => [ratio(results, 'stack', 'drover'), { ...ratio(results, 'singles', 'stack'), most: 2 }],
  },
  'baseline-distant': {
    workload: 'baseline',
    hosts: 4,
    rtt: 30,
    contenders: ['mitogen', 'drover'],
    judge: (results) => againstPeers(results, 25, 10),
  },
  tree: {
    workload: 'tree',
    hosts: 10,
    contenders: ['mitogen', 'drover'],
    judge: (results) => againstPeers(results, 16, 10),
  },
  bridged: {
    workload: 'bridged',
    hosts: 10,
    contenders: ['mitogen', 'drover'],
    judge: (results) => againstPeers(results, 1),
  },
  plugins: {
    workload: 'plugins',
    hosts: 10,
    contenders: ['mitogen', 'drover'],
    judge: (results) => againstPeers(results, 3, 3),
  },
  'ping-few': { workload: 'ping', hosts: 10, contenders: ['drover', 'sessions'], judge: () => [] },
  sessions: {
    workload: 'commands',
    hosts: 10,
    contenders: ['drover', 'sessions'],
    judge(results, { 'ping-few': opening }) {
      const working = (name: Contender) => (results[name]?.again ?? NaN) - (opening?.[name]?.again ?? NaN);
      return [
        { title: 'sessions / drover, once open', value: working('sessions') / working('drover'), unit: 'x', most: 1.5 },
      ];
    },
  },
  ping: {
    workload: 'ping',
    hosts: 100,
    contenders: ['mitogen', 'bare', 'drover'],
    judge(results, earlier) {
      const growth = (results.drover?.megabytes ?? NaN) - (earlier['ping-few']?.drover?.megabytes ?? NaN);
      return [
        ...againstPeers(results, 10),
        ratio(results, 'drover', 'bare'),
        { title: 'memory per connected host', value: growth / 90, unit: ' MB', most: 1 },
      ];
    },
  },
};

export function describeVerdict({ title, value, unit, least, most }: Verdict): string {
  const figure = `  ${title.padEnd(32)}${`${value.toFixed(2)}${unit}`.padEnd(12)}`;
  if (least === undefined && most === undefined) return figure.trimEnd();
  const target = least === undefined ? `at most ${most}${unit}` : `at least ${least}${unit}`;
  return `${figure}${target.padEnd(18)}${value >= (least ?? -Infinity) && value <= (most ?? Infinity) ? 'met' : 'MISSED'}`;
}
