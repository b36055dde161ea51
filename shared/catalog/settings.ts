import type { Value } from '../values/value.ts';
import type { CompileRequest } from './api.ts';
import { Refusal } from './refusal.ts';

/** Where Puppet keeps its own files when root runs it: as Debian packs it, and as its makers do. */
export const puppetFolders = {
  debian: {
    confdir: '/etc/puppet',
    codedir: '/etc/puppet/code',
    environmentpath: '/etc/puppet/code/environments',
    vardir: '/var/cache/puppet',
    ssldir: '/var/lib/puppet/ssl',
    logdir: '/var/log/puppet',
    rundir: '/run/puppet',
  },
  upstream: {
    confdir: '/etc/puppetlabs/puppet',
    codedir: '/etc/puppetlabs/code',
    environmentpath: '/etc/puppetlabs/code/environments',
    vardir: '/opt/puppetlabs/puppet/cache',
    ssldir: '/etc/puppetlabs/puppet/ssl',
    logdir: '/var/log/puppetlabs/puppet',
    rundir: '/var/run/puppetlabs',
  },
} as const;

/** Those of `$settings::` that `puppet apply` would have on the node, with no puppet.conf. */
export function nodeSettings({ node, facts }: CompileRequest): [name: string, value: Value][] {
  const { debian, upstream } = puppetFolders;
  const folders = facts.get('puppet_vardir') === debian.vardir ? debian : upstream;
  const { confdir, vardir, ssldir } = folders;
  return Object.entries({
    ...folders,
    certname: node,
    noop: facts.get('clientnoop') === true,
    server: 'puppet',
    config: `${confdir}/puppet.conf`,
    libdir: `${vardir}/lib`,
    statedir: `${vardir}/state`,
    certdir: `${ssldir}/certs`,
    privatekeydir: `${ssldir}/private_keys`,
    hostcert: `${ssldir}/certs/${node}.pem`,
    hostprivkey: `${ssldir}/private_keys/${node}.pem`,
    hostcrl: `${ssldir}/crl.pem`,
    localcacert: `${ssldir}/certs/ca.pem`,
  });
}

export const unsupportedSetting = (name: string): Refusal =>
  new Refusal(`Puppet's setting '${name}' is not supported`, { remedy: 'Write its value, or give it in Hiera.' });
