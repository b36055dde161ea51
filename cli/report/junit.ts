import { isoTime } from '../output/format.ts';
import { harmless } from '../output/terminal.ts';
import { busyTime, countStates, type Digest, type HostResult, type TaskDigest } from './digest.ts';

/** XML has no way to write control characters, lone surrogates or the two non-characters. */
const escaped = (text: string): string =>
  harmless(text).replace(/[<>&"\p{Cs}\ufffe\uffff]/gu, (character) =>
    character < '\x7f' ? `&#${character.charCodeAt(0)};` : '\ufffd',
  );

const seconds = (milliseconds: number): string => (milliseconds / 1000).toFixed(3);

function verdictOf({ state, cause, output, diff }: HostResult): string {
  if (state === 'skipped') return '<skipped/>';
  const tag = (state === 'failed' && 'failure') || (state === 'unreachable' && 'error');
  if (tag) return `<${tag} type="${state}" message="${escaped(cause)}">${escaped(output)}</${tag}>`;
  const said = cause ? `${state}: ${cause}` : diff;
  return said && `<system-out>${escaped(said)}</system-out>`;
}

function suite(task: TaskDigest): string {
  const name = escaped(`${task.play}: ${task.info.name}`);
  const { failed = 0, unreachable = 0, skipped = 0 } = countStates(task);
  const counts = `tests="${task.results.length}" failures="${failed}" errors="${unreachable}" skipped="${skipped}"`;
  const cases = task.results.map((result) => {
    const time = seconds(result.time - result.startedAt);
    return `<testcase classname="${name}" name="${escaped(result.host)}" time="${time}">${verdictOf(result)}</testcase>`;
  });
  return `<testsuite name="${name}" ${counts} time="${seconds(busyTime(task).total)}">\n${cases.join('\n')}\n</testsuite>`;
}

function notReachedSuite(hosts: readonly string[]): string {
  const skipped = '<skipped message="The run stopped before it was done with this host."/>';
  const cases = hosts.map((host) => `<testcase classname="not reached" name="${escaped(host)}">${skipped}</testcase>`);
  const counts = `tests="${hosts.length}" failures="0" errors="0" skipped="${hosts.length}"`;
  return `<testsuite name="not reached" ${counts}>\n${cases.join('\n')}\n</testsuite>`;
}

/** A suite for each task and a case for each host. A run that did not reach its end never looks like a success. */
export function junitReport({ record, status, tasks, notReached }: Digest): string {
  const suites = tasks.map(suite);
  if (notReached.length > 0) suites.push(notReachedSuite(notReached));
  if (!['ok', 'failed', 'unreachable'].includes(status) || record.end?.error) {
    const error = `<error type="${status}" message="${escaped(record.end?.error ?? `The run is ${status}.`)}"/>`;
    const counts = 'tests="1" failures="0" errors="1" skipped="0"';
    suites.push(`<testsuite name="run" ${counts}><testcase classname="run" name="end">${error}</testcase></testsuite>`);
  }
  const start = `<testsuites name="${escaped(record.title)}" timestamp="${isoTime(record.startedAt)}">`;
  return ['<?xml version="1.0" encoding="UTF-8"?>', start, ...suites, '</testsuites>', ''].join('\n');
}
