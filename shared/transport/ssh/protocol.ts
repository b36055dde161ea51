import type { ParsedKey } from 'ssh2';
import { loginSignatures } from './algorithms.ts';
import type { Hop } from './route.ts';

// What ssh2's public interface cannot do. Its version is exact, and the tests run all of this against OpenSSH.

type Signer = (data: Buffer, done: (signature: Buffer) => void) => void;

interface Protocol {
  env(channel: number, name: string, value: string, wantReply: boolean): void;
  exec(channel: number, command: string, wantReply: boolean): void;
  /** Without a signer it only asks whether the server would accept the key. */
  authPK(user: string, key: ParsedKey, algorithm?: string, sign?: Signer): void;
  ping(): void;
  _handlers: {
    GLOBAL_REQUEST(protocol: Protocol, name: string, ...rest: unknown[]): void;
    SERVICE_ACCEPT(protocol: Protocol, service: string): void;
    EXT_INFO(
      protocol: Protocol,
      extensions: readonly { readonly name: string; readonly algs?: readonly string[] }[],
    ): void;
  };
}

const rsaHashes: Readonly<Record<string, string>> = {
  'rsa-sha2-256': 'sha256',
  'rsa-sha2-512': 'sha512',
  'ssh-rsa': 'sha1',
};

/** ssh2's own `env` option fails the command if the server declines a variable. */
function sendEnvironmentWithCommands(protocol: Protocol, environment: Hop['environment']): void {
  const exec = protocol.exec.bind(protocol);
  protocol.exec = (channel, command, wantReply) => {
    for (const [name, value] of Object.entries(environment)) protocol.env(channel, name, value, false);
    exec(channel, command, wantReply);
  };
}

/** Saves the round trip that asks first (RFC 4252, section 7). An agent's keys still ask: signing may need a touch. */
function signAtOnce(protocol: Protocol): void {
  const offer = protocol.authPK.bind(protocol);
  protocol.authPK = (user, key, algorithm, sign) => {
    if (sign || !key.isPrivateKey()) return offer(user, key, algorithm, sign);
    offer(user, key, algorithm, (data, done) => {
      const signature: Buffer | Error = key.sign(data, rsaHashes[algorithm ?? '']);
      // Asking leads to ssh2's own report of the fault.
      if (signature instanceof Error) offer(user, key, algorithm);
      else done(signature);
    });
  };
}

/**
 * After a login sshd lists its keys, and Nagle's algorithm holds back its next packet until that one is acknowledged.
 * With nothing to send, the system would do so only after 40 ms.
 */
function acknowledgeKeyList(protocol: Protocol): void {
  const handle = protocol._handlers.GLOBAL_REQUEST;
  protocol._handlers.GLOBAL_REQUEST = (self, name, ...rest) => {
    if (name === 'hostkeys-00@openssh.com') protocol.ping();
    handle(self, name, ...rest);
  };
}

/**
 * ssh2 picks an RSA signature from the server's list, SHA-256 first, and takes SHA-1 if there is no list. So it is shown
 * only the one that the options prefer. Some servers list both SHA-2 sizes and accept only SHA-512.
 */
function chooseRsaSignature(protocol: Protocol, accepted: readonly string[]): void {
  const handle = protocol._handlers.EXT_INFO;
  const narrowed = (algs: readonly string[]) =>
    accepted.filter((name) => name in rsaHashes && algs.includes(name)).slice(0, 1);
  protocol._handlers.EXT_INFO = (self, extensions) =>
    handle(
      self,
      extensions.map((extension) => (extension.algs ? { ...extension, algs: narrowed(extension.algs) } : extension)),
    );
  if (accepted.includes('ssh-rsa')) return;
  // A list comes before this, and only the first one counts.
  const beginLogin = protocol._handlers.SERVICE_ACCEPT;
  protocol._handlers.SERVICE_ACCEPT = (self, service) => {
    handle(self, [{ name: 'server-sig-algs', algs: [] }]);
    beginLogin(self, service);
  };
}

/** Call it right after `connect`. */
export function adaptProtocol(client: object, hop: Hop): void {
  const protocol = (client as { _protocol: Protocol })._protocol;
  sendEnvironmentWithCommands(protocol, hop.environment);
  chooseRsaSignature(protocol, loginSignatures(hop));
  signAtOnce(protocol);
  acknowledgeKeyList(protocol);
}
