//! The store, queue and cache traits on fjall, DynamoDB, RabbitMQ and Redis.
