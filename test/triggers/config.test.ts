import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { definitionsIn, readStackConfig } from '../../shared/triggers/config.ts';
import { temporaryHome } from '../backend/project.ts';

const read = (t, text) => readStackConfig(join(temporaryHome(t, { 'drover.yml': text }), 'drover.yml'));
const schedule = 'schedules:\n  a:\n    schedule: rate(1 hour)\n    playbook: site.yml\n';
const remediation = 'remediations:\n  a:\n    events: {source: [aws.ec2]}\n    playbook: site.yml\n';

const faults = [
  ['sshkey: x\n', 1, /no setting sshkey/],
  [`${schedule}    timezone: UTC\n`, 5, /no setting schedules.a.timezone/],
  [`${schedule}    timeZone: Mars/Base\n`, 5, /must be a time zone/],
  [`${schedule}    splay: 90s\n`, 5, /whole minutes/],
  [`${schedule}    manifest: site.pp\n`, 2, /exactly one of/],
  [`${schedule}    enc: enc.sh\n`, 5, /does not apply/],
  [`${schedule}    playbook: again.yml\n`, 5, /set twice/],
  [schedule.replace('rate(1 hour)', 'cron(0 3 * * *)'), 3, /must be like/],
  [schedule.replace('rate(1 hour)', 'cron(0 25 * * ? *)'), 3, /must be like/],
  ...['0 3 ? * 0 *', '0 3 0 * ? *', '0 3 ? 0 1 *', '0 3 ? * SUNDAY *', '0 3 * * ? 27'].map((fields) => [
    schedule.replace('rate(1 hour)', `cron(${fields})`),
    3,
    /1 to 7 from Sunday/,
  ]),
  ['vpc:\n  id: vpc-1\n  subnets: [subnet-1]\n  reachAws: nat\n  zones: [a, b]\n', 1, /one of zones for each/],
  [schedule.replace(/.*rate.*\n/, ''), 2, /schedules.a.schedule is missing/],
  [`${remediation}    cooldown: soon\n`, 5, /must be a duration/],
  [`${remediation}    maxHosts: 0\n`, 5, /maxHosts/],
  [`${remediation}    hostPath: a..b\n`, 5, /must be a path/],
  [remediation.replace('[aws.ec2]', 'aws.ec2'), 3, /each value in a list/],
  [schedule + remediation, 6, /name of a schedule/],
  [`${remediation}    wait: 1.5s\n`, 5, /whole seconds/],
  [`${remediation}    wait: 2d\n`, 5, /at most 1d/],
  ['sshKey: arn:aws:secretsmanager:us-east-1:123456789012:secret:key\n', 1, /full ARN/],
  ['topic: arn:aws:sns:operations\n', 1, /ARN of an SNS topic/],
  ['vpc:\n  id: vpc-1\n  subnets: [subnet-1]\n  reachAws: nat\n  securityGroups: [sg-1, sg-1]\n', 5, /an id twice/],
  ['vpc:\n  id: vpc-1\n  subnets: [subnet-1]\n', 1, /how executors reach AWS/],
];
for (const [text, line, message] of faults) {
  test(`the configuration is refused at line ${line} with ${message}`, (t) => {
    assert.throws(
      () => read(t, text),
      (error) => {
        assert.match(error.message, message);
        assert.equal(error.at.line, line);
        return true;
      },
    );
  });
}

test('a file with a byte order mark and CRLF gives safe defaults', (t) => {
  const [{ guards, waitSeconds }] = definitionsIn(
    read(t, `\ufeff${remediation}    wait: 1m30s\n`.replaceAll('\n', '\r\n')),
  );
  assert.deepEqual([guards.cooldownSeconds, guards.maxHosts, waitSeconds], [900, 5, 90]);
});
