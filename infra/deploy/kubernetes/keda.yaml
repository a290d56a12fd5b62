# Scales the workers on the depth of the queues. It needs KEDA 2 in the cluster.
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: linkmill-rabbitmq
spec:
  secretTargetRef:
    - { parameter: host, name: linkmill, key: LINKMILL_AMQP_URL }
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: linkmill-worker
spec:
  scaleTargetRef: { name: linkmill-worker }
  # Never none: a single link is awaited, and workers also sweep.
  minReplicaCount: 2
  # Past what the table takes, more workers are only throttled.
  maxReplicaCount: 10
  # Each value is the backlog for one worker. Outside the instant lane, a message is up to 1,000 rows.
  triggers:
    - type: rabbitmq
      metadata: { protocol: amqp, queueName: linkmill.instant, mode: QueueLength, value: "500" }
      authenticationRef: { name: linkmill-rabbitmq }
    - type: rabbitmq
      metadata: { protocol: amqp, queueName: linkmill.small, mode: QueueLength, value: "50" }
      authenticationRef: { name: linkmill-rabbitmq }
    - type: rabbitmq
      metadata: { protocol: amqp, queueName: linkmill.medium, mode: QueueLength, value: "100" }
      authenticationRef: { name: linkmill-rabbitmq }
    - type: rabbitmq
      metadata: { protocol: amqp, queueName: linkmill.large, mode: QueueLength, value: "500" }
      authenticationRef: { name: linkmill-rabbitmq }
    - type: rabbitmq
      metadata: { protocol: amqp, queueName: linkmill.visits, mode: QueueLength, value: "50" }
      authenticationRef: { name: linkmill-rabbitmq }
