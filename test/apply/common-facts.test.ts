import assert from 'node:assert/strict';
import { test } from 'node:test';
import { probedFacts } from '../../shared/catalog/apply/facts/common.ts';

for (const [probe, fact, output, value] of [
  ['collectd', 'collectd_version', 'Usage: collectd\n\ncollectd 5.12.0.git, http://collectd.org/\n', '5.12.0.git'],
  ['collectdPython', 'python_dir', '', ''],
  ['docker', 'docker_server_version', '\n', undefined],
  ['haproxy', 'haproxy_version', 'HAProxy version 2.6.12-1+deb12u1 2023/12/16\n', '2.6.12'],
  ['haproxy', 'haproxy_version', 'HA-Proxy version 1.8.27 2020/11/06\n', '1.8.27'],
  ['php', 'phpversion', 'PHP 8.2.37 (cli) (built: Jan 1 2026)\nZend Engine v4.2.37\n', '8.2.37'],
  ['redis', 'redis_server_version', 'Redis server v=7.0.15 sha=00000000:0\n', '7.0.15'],
  ['redis', 'redis_server_version', '', undefined],
]) {
  test(`${fact} is ${JSON.stringify(value)}`, () => assert.equal(probedFacts(probe, output).get(fact), value));
}
