import { setTimeout as delay } from 'node:timers/promises';
import type { Chaos } from './chaos.ts';
import type { Route } from './gateway.ts';
import { callJson, inputOf, jsonError, type Service, targetOf } from './http.ts';
import type { Lambda } from './lambda.ts';
import { queueUrl, region } from './template.ts';

export interface MappingProperties {
  readonly EventSourceArn: string;
  readonly FunctionName: string;
  readonly BatchSize?: number;
  readonly FunctionResponseTypes?: readonly string[];
  readonly ScalingConfig?: { readonly MaximumConcurrency?: number };
}

interface ReceivedMessage {
  readonly MessageId: string;
  readonly ReceiptHandle: string;
  readonly Body: string;
  readonly Attributes: object;
  readonly MessageAttributes?: { readonly hops?: { readonly StringValue: string } };
}

const maxDelaySeconds = 900;

/** A mapping starts with five invocations, and adds 300 a minute for as long as it is busy. */
export const rampedConcurrency = (busyMilliseconds: number): number => 5 + Math.floor(busyMilliseconds / 200);

/** Marks messages with the length of their chain, as Lambda's trace header does, and lets chaos at them. */
export function queueRoute(sqs: Service, chaos: Chaos | undefined): Route {
  return async (request, { hops }) => {
    if (targetOf(request) !== 'SendMessageBatch') return sqs(request);
    const { QueueUrl, Entries } = inputOf(request);
    for (const entry of Entries) {
      const asked = entry.DelaySeconds ?? 0;
      if (asked > maxDelaySeconds) return jsonError('InvalidParameterValue', 'DelaySeconds is over 900');
      const copies = (chaos?.copiesOfMessage() ?? [0]).map((extra) => Math.min(asked + extra, maxDelaySeconds));
      entry.DelaySeconds = copies.pop();
      entry.MessageAttributes = { ...entry.MessageAttributes, hops: { DataType: 'Number', StringValue: String(hops) } };
      for (const DelaySeconds of copies)
        await callJson(sqs, 'AmazonSQS.SendMessage', { ...entry, QueueUrl, DelaySeconds });
    }
    return sqs({ ...request, body: Buffer.from(JSON.stringify({ QueueUrl, Entries })) });
  };
}

/** An event source mapping. What is not deleted comes back after the visibility timeout, then goes to the dead letters. */
export async function pollQueue(sqs: Service, lambda: Lambda, mapping: MappingProperties, signal: AbortSignal) {
  const { EventSourceArn, FunctionName, BatchSize = 10, FunctionResponseTypes = [], ScalingConfig } = mapping;
  const QueueUrl = queueUrl(EventSourceArn.replace(/.*:/, ''));
  const ceiling = ScalingConfig?.MaximumConcurrency ?? 1250;
  const running = new Set<Promise<void>>();

  async function deliver(messages: readonly ReceivedMessage[]): Promise<void> {
    const Records = messages.map(({ MessageId, ReceiptHandle, Body, Attributes }) => ({
      messageId: MessageId,
      receiptHandle: ReceiptHandle,
      body: Body,
      attributes: Attributes,
      messageAttributes: {},
      eventSource: 'aws:sqs',
      eventSourceARN: EventSourceArn,
      awsRegion: region,
    }));
    const hops = Math.max(...messages.map((message) => Number(message.MessageAttributes?.hops?.StringValue ?? 0)));
    const { result, error } = await lambda.invoke(FunctionName, { Records }, hops);
    if (error || signal.aborted) return;
    const report = FunctionResponseTypes.includes('ReportBatchItemFailures') ? result : undefined;
    const failures = (report as { batchItemFailures?: { itemIdentifier: string }[] } | undefined)?.batchItemFailures;
    for (const { MessageId, ReceiptHandle } of messages) {
      if (failures?.some(({ itemIdentifier }) => itemIdentifier === MessageId)) continue;
      await callJson(sqs, 'AmazonSQS.DeleteMessage', { QueueUrl, ReceiptHandle });
    }
  }

  function unlessStopped(error: unknown): undefined {
    if (!signal.aborted) throw error;
  }

  for (let busySince = Date.now(); !signal.aborted; ) {
    if (running.size >= Math.min(ceiling, rampedConcurrency(Date.now() - busySince))) {
      await Promise.race([...running, delay(200)]);
      continue;
    }
    const reply = await callJson(sqs, 'AmazonSQS.ReceiveMessage', {
      QueueUrl,
      MaxNumberOfMessages: Math.min(BatchSize, 10),
      WaitTimeSeconds: 1,
      MessageSystemAttributeNames: ['All'],
      MessageAttributeNames: ['All'],
    }).catch(unlessStopped);
    if (!reply?.Messages) continue;
    if (running.size === 0) busySince = Date.now();
    const delivery: Promise<void> = deliver(reply.Messages)
      .catch(unlessStopped)
      .finally(() => running.delete(delivery));
    running.add(delivery);
  }
}
