/** The services that every executor calls, as VPC endpoints name them. */
export const neededEndpoints = ['s3', 'dynamodb', 'sqs', 'secretsmanager'] as const;
export const endpointNames = [...neededEndpoints, 'ssm', 'ssmmessages', 'ec2'] as const;
export type EndpointName = (typeof endpointNames)[number];
/** Drover can make no endpoint for it. */
export const keyService = 'ec2-instance-connect';
