/** Who asks AWS, and in which region. What is left out comes from the environment. */
export interface AwsPlace {
  readonly region?: string | undefined;
  readonly profile?: string | undefined;
  readonly credentials?:
    | { readonly accessKeyId: string; readonly secretAccessKey: string; readonly sessionToken?: string | undefined }
    | undefined;
}

export interface Instance extends AwsPlace {
  readonly id: string;
}

export const isInstanceId = (text: string | undefined): text is string => /^m?i-[0-9a-f]{8,17}$/.test(text ?? '');

/** A session of SSM Session Manager that has been started, and not yet joined. */
export interface StartedSession {
  /** Of its WebSocket. */
  readonly url: string;
  /** They sign the request that opens the WebSocket. */
  readonly headers: Readonly<Record<string, string>>;
  readonly token: string;
  terminate(): Promise<void>;
}

/** The calls to AWS that lead into an instance. They wait out throttling, and fail with an `UnreachableError`. */
export interface InstanceService {
  /** A session that leads to a port of the instance itself. */
  startSession(instance: Instance, port: number, signal: AbortSignal): Promise<StartedSession>;
  /** Lets this key log in for a minute, through EC2 Instance Connect. */
  pushKey(instance: Instance, user: string, publicKey: string, signal: AbortSignal): Promise<void>;
}
