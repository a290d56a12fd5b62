//! The store, queue and cache traits on fjall, DynamoDB, RabbitMQ and Redis.

mod dynamodb;
mod embedded;
mod rabbitmq;
mod reconnect;
mod redis;

pub use self::redis::RedisCache;
pub use dynamodb::{DynamoSettings, DynamoStore, ExplicitAws};
pub use embedded::{DiskUse, EmbeddedQueue, EmbeddedStore, StoreLimits};
pub use rabbitmq::RabbitQueue;
