import { createServer, type Server } from 'node:http';
import { setTimeout as delay } from 'node:timers/promises';
import { type Call, describeCall } from './calls.ts';
import { type Chaos, throttleReply } from './chaos.ts';
import { type HttpReply, type HttpRequest, jsonError, jsonReply, readBody, type Service, targetOf } from './http.ts';

/** Whoever holds an access key. */
export interface Principal {
  readonly name: string;
  /** The invocations in the chain that led to this one. */
  readonly hops: number;
  /** Set for an executor. False if it was not running. */
  readonly kill?: () => boolean;
}

export type Route = (request: HttpRequest, caller: Principal) => ReturnType<Service>;

interface GatewayOptions {
  /** By the service's name in a signature. */
  readonly routes: Readonly<Record<string, Route>>;
  readonly chaos: Chaos | undefined;
  identify(accessKey: string): Principal;
  /** Added to each call, half on its way there and half on its way back. */
  readonly latencyMilliseconds?: number | undefined;
  /** Whether the caller's requests to the service vanish, as they do without a route. */
  isCutOff?(caller: Principal, service: string): boolean;
  /** What IAM answers in place of the service. It is asked before the call, and again if that finds nothing. */
  refusalOf?(describe: () => Call, isMissing: boolean): HttpReply | undefined;
  readonly record: ((call: Call, body: Buffer) => void) | undefined;
}

/** The one endpoint for all services. It tells them, and their callers, apart by the signature. */
export function createGateway(options: GatewayOptions): Server {
  const { routes, chaos, identify, record, latencyMilliseconds, isCutOff, refusalOf } = options;
  const travel = async () => latencyMilliseconds && delay(latencyMilliseconds / 2);

  async function answer(request: HttpRequest): Promise<HttpReply | undefined> {
    const scope = /Credential=([^/]+)\/\d+\/[^/]+\/([^/]+)/.exec(request.headers.authorization ?? '');
    const [, accessKey = '', service = ''] = scope ?? [];
    const route = routes[service];
    if (!route) return jsonError('UnknownServiceException', `The local stack has no service "${service}"`);
    const caller = identify(accessKey);
    if (isCutOff?.(caller, service)) return new Promise(() => {});
    const kill = () => {
      if (chaos && caller.kill?.()) chaos.kills++;
    };
    const isExecutorWrite = caller.kill !== undefined && /^(Put|Update|Send)/.test(targetOf(request));
    const fault = chaos?.faultFor(service, isExecutorWrite, kill) ?? 'none';
    if (fault === 'throttle') return throttleReply(service);
    if (fault === 'killBefore' || fault === 'killAfter') kill();
    if (fault === 'killBefore') return undefined;
    await travel();
    const describe = (reply: HttpReply) => describeCall(caller.name, service, request, reply);
    const given = refusalOf?.(() => describe(jsonReply({})), false) ?? (await route(request, caller));
    const reply = (given.status === 404 && refusalOf?.(() => describe(given), true)) || given;
    record?.(describe(reply), request.body);
    await travel();
    return fault === 'none' ? reply : undefined;
  }

  return createServer(async (incoming, outgoing) => {
    try {
      const { method = '', url = '', headers } = incoming;
      const reply = await answer({ method, url, headers, body: await readBody(incoming) });
      if (!reply) return void outgoing.destroy();
      const { connection, 'keep-alive': keepAlive, ...replyHeaders } = reply.headers;
      outgoing.writeHead(reply.status, replyHeaders).end(reply.body);
    } catch (error) {
      outgoing.writeHead(500).end(String(error));
    }
  });
}
