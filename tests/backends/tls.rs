use linkmill_backend::{Lane, SharedCache};
use linkmill_infra::{RabbitQueue, RedisCache};

use super::open;
use super::queue::assert_drained;

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs RabbitMQ and Redis"]
async fn a_private_authority_is_trusted_only_through_ssl_cert_file() {
    let queue = RabbitQueue::connect(&open::url("AMQPS"), &open::new_name()).await;
    let cache = RedisCache::connect(&open::url("REDISS"), &open::new_name()).await;
    let authority = std::env::var_os("LINKMILL_TEST_CA_FILE");
    if std::env::var_os("SSL_CERT_FILE") == authority {
        assert_drained(&queue.unwrap(), Lane::Small).await;
        assert_eq!(cache.unwrap().get(b"a").await.unwrap(), (None, None));
        return;
    }
    for error in [queue.err(), cache.err()] {
        assert!(error.expect("it was trusted").to_string().contains("certificate"));
    }

    // A process cannot safely change its own environment, so this test runs again in another.
    let name = "backends::tls::a_private_authority_is_trusted_only_through_ssl_cert_file";
    let mut again = tokio::process::Command::new(std::env::current_exe().unwrap());
    again.args(["--ignored", "--exact", name]).env("SSL_CERT_FILE", authority.unwrap());
    let report = String::from_utf8(again.output().await.unwrap().stdout).unwrap();
    assert!(report.contains(" 1 passed"), "{report}");
}
