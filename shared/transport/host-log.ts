import type { RunIdentity } from './lock/marks.ts';
import { describeRun, runTag } from './lock/marks.ts';

const facilities = /^(kern|user|mail|daemon|auth|authpriv|syslog|lpr|news|uucp|cron|ftp|local[0-7])$/;
/** With its prefix and in UTF-8, a part stays below the kilobyte at which `logger` would cut a line. */
const partBytes = 800;
const mostParts = 10;

/** `logger`'s name for a facility such as `LOG_LOCAL3`. As in Ansible, an unknown one is `LOG_USER`. */
export function facilityOf(setting: string | undefined): string {
  const name = setting?.toLowerCase().replace(/^log_/, '') ?? '';
  return facilities.test(name) ? name : 'user';
}

const withoutControls = (text: string): string =>
  text.replace(/[\p{Cc}\p{Cs}\u2028\u2029]/gu, (character) =>
    character === '\n' ? '\\n' : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

/** Lines for the host's log. Each starts with the run, so that no text in `activity` can pass for another entry. */
export function logLines(run: RunIdentity, activity: string): string[] {
  let rest = withoutControls(activity.slice(0, partBytes * mostParts + 1));
  const parts: string[] = [];
  while (rest !== '' && parts.length < mostParts) {
    const { read } = new TextEncoder().encodeInto(rest, new Uint8Array(partBytes));
    parts.push(`${parts.length > 0 ? '... ' : ''}${rest.slice(0, read)}`);
    rest = rest.slice(read);
  }
  if (rest !== '') parts.push('... (cut short)');
  return parts.map((part) => `${describeRun(runTag(run))}: ${part}`);
}
