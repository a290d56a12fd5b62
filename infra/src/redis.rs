//! The shared cache on Redis or Valkey.

use std::error::Error as _;
use std::io;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use linkmill_backend::{Error, Rate, Result, SharedCache};
use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, Client, ErrorKind, FromRedisValue, RedisError, Script, ScriptInvocation};
use tokio_util::sync::CancellationToken;

use crate::reconnect::{Connection, Reconnecting, misconfigured};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
const ANSWER_TIMEOUT: Duration = Duration::from_millis(400);
const PING_INTERVAL: Duration = Duration::from_secs(1);
const ENTRY_SECONDS: u32 = 3600;

/// Keys: the stamp, the entry. Arguments: the expected stamp, the value, its life in seconds.
static FILL: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('SET', KEYS[2], ARGV[2], 'EX', ARGV[3]) end",
    )
});

/// Keys: the stamp, the entries. Arguments: the new stamp, and the expected one unless there is none.
static ADVANCE: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "if redis.call('GET', KEYS[1]) == (ARGV[2] or false) then
             for entry = 2, #KEYS do redis.call('DEL', KEYS[entry]) end
             redis.call('SET', KEYS[1], ARGV[1])
         end",
    )
});

/// The key holds the time at which the bucket is full again, by the server's clock, which all gateways
/// share. Arguments: the interval and the burst. Times are in microseconds.
static TAKE: LazyLock<Script> = LazyLock::new(|| {
    Script::new(
        "local time = redis.call('TIME')
         local now = time[1] * 1e6 + time[2]
         local full = math.max(tonumber(redis.call('GET', KEYS[1]) or 0), now) + ARGV[1]
         local wait = full - now - ARGV[1] * ARGV[2]
         if wait > 0 then return wait end
         redis.call('SET', KEYS[1], string.format('%d', full), 'PX', math.ceil((full - now) / 1000))",
    )
});

pub struct RedisCache {
    session: Reconnecting<Session>,
    prefix: String,
}

impl RedisCache {
    /// Succeeds while the server is down, but not with a malformed URL, refused credentials or cluster mode.
    pub async fn connect(url: &str, prefix: &str) -> Result<Self> {
        // The parser's own message can quote the URL, and with it the password.
        let client = Client::open(url).map_err(|_| {
            misconfigured(
                "the Redis URL is not of the form redis[s]://[USER:PASSWORD@]HOST[:PORT][/DATABASE]",
            )
        })?;
        let probe_keys = ["a", "b", "c"].map(|name| format!("{prefix}:probe:{name}"));
        let session =
            Reconnecting::start("Redis", move || Session::open(client.clone(), probe_keys.clone())).await?;
        Ok(Self { session, prefix: prefix.to_owned() })
    }

    fn key(&self, family: &str, name: &[u8]) -> Vec<u8> {
        [self.prefix.as_bytes(), b":", family.as_bytes(), b":", name].concat()
    }

    fn stamp_key(&self) -> Vec<u8> {
        self.key("stamp", b"")
    }

    fn entry_key(&self, name: &[u8]) -> Vec<u8> {
        self.key("entry", name)
    }

    async fn run<T: FromRedisValue>(&self, script: &ScriptInvocation<'_>) -> Result<T> {
        let session = self.session.now()?;
        script.invoke_async(&mut session.connection.clone()).await.map_err(|error| session.failed(error))
    }
}

#[async_trait]
impl SharedCache for RedisCache {
    async fn get(&self, key: &[u8]) -> Result<(Option<Bytes>, Option<Bytes>)> {
        let session = self.session.now()?;
        let (stamp, entry): (Option<Vec<u8>>, Option<Vec<u8>>) = redis::cmd("MGET")
            .arg(self.stamp_key())
            .arg(self.entry_key(key))
            .query_async(&mut session.connection.clone())
            .await
            .map_err(|error| session.failed(error))?;
        Ok((stamp.map(Bytes::from), entry.map(Bytes::from)))
    }

    async fn fill(&self, stamp: &[u8], key: &[u8], value: &[u8]) -> Result<()> {
        let mut script = FILL.key(self.stamp_key());
        self.run(script.key(self.entry_key(key)).arg(stamp).arg(value).arg(ENTRY_SECONDS)).await
    }

    async fn advance(&self, from: Option<&[u8]>, to: &[u8], remove: &[Vec<u8>]) -> Result<()> {
        let mut script = ADVANCE.key(self.stamp_key());
        for key in remove {
            script.key(self.entry_key(key));
        }
        self.run(script.arg(to).arg(from)).await
    }

    async fn take(&self, bucket: &[u8], rate: Rate) -> Result<Option<Duration>> {
        let mut script = TAKE.key(self.key("rate", bucket));
        let wait: Option<u64> =
            self.run(script.arg(rate.interval.as_micros().max(1)).arg(rate.burst)).await?;
        Ok(wait.map(Duration::from_micros))
    }
}

struct Session {
    connection: MultiplexedConnection,
    broken: CancellationToken,
}

impl Session {
    async fn open(client: Client, probe_keys: [String; 3]) -> Result<Self> {
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(Some(CONNECT_TIMEOUT))
            .set_response_timeout(Some(ANSWER_TIMEOUT));
        let connection =
            client.get_multiplexed_async_connection_with_config(&config).await.map_err(dial_error)?;
        let session = Self { connection, broken: CancellationToken::new() };
        // The cache reads and writes several keys in one command, which a server in cluster mode refuses.
        let probe = redis::cmd("MGET").arg(&probe_keys).exec_async(&mut session.connection.clone()).await;
        probe.map_err(dial_error)?;
        Ok(session)
    }

    async fn ping(&self) -> Result<(), RedisError> {
        redis::cmd("PING").query_async(&mut self.connection.clone()).await
    }

    fn failed(&self, error: RedisError) -> Error {
        // READONLY comes from a primary that a failover has demoted: the name now leads elsewhere.
        if error.is_io_error() || error.is_unrecoverable_error() || error.code() == Some("READONLY") {
            self.broken.cancel();
        }
        Error::unavailable(format!("Redis: {error}"))
    }
}

impl Connection for Session {
    async fn lost(&self) {
        let answers_pings = async {
            while self.ping().await.is_ok() {
                tokio::time::sleep(PING_INTERVAL).await;
            }
        };
        self.broken.run_until_cancelled(answers_pings).await;
    }
}

fn dial_error(error: RedisError) -> Error {
    let cause =
        error.source().and_then(|cause| cause.downcast_ref::<Arc<dyn std::error::Error + Send + Sync>>());
    let tls_failed = cause
        .and_then(|cause| cause.downcast_ref::<io::Error>())
        .is_some_and(|cause| cause.kind() == io::ErrorKind::InvalidData);
    let refused = matches!(error.kind(), ErrorKind::AuthenticationFailed | ErrorKind::InvalidClientConfig)
        || matches!(error.code(), Some("NOAUTH" | "WRONGPASS" | "NOPERM"));
    if matches!(error.code(), Some("CROSSSLOT" | "MOVED" | "ASK" | "CLUSTERDOWN")) {
        misconfigured(
            "this Redis runs in cluster mode, which linkmill cannot use: use one with cluster mode disabled, or none",
        )
    } else if refused || tls_failed {
        misconfigured(format!("Redis cannot be used with this URL: {error}"))
    } else {
        Error::unavailable(format!("Redis: {error}"))
    }
}
