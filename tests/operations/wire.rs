//! A connection on which a test decides what is sent, and when.

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;

use crate::support::*;

pub struct Wire(pub TcpStream);

impl Wire {
    pub async fn to(api: &Client) -> Self {
        Self(TcpStream::connect(api.url.trim_start_matches("http://")).await.unwrap())
    }

    pub async fn send(&mut self, text: &str) {
        self.0.write_all(text.as_bytes()).await.unwrap();
    }

    /// An upload of this length, of which the server is waiting for the first byte.
    pub async fn upload(api: &Client, length: usize) -> Self {
        let mut wire = Self::to(api).await;
        wire.send(&format!(
            "POST /api/v1/jobs HTTP/1.1\r\nhost: short.test\r\nauthorization: Bearer {ADMIN_KEY}\r\n\
             content-type: text/csv\r\ncontent-length: {length}\r\nexpect: 100-continue\r\n\r\n"
        ))
        .await;
        assert_eq!(wire.status().await, 100);
        wire
    }

    pub async fn visit(&mut self, key: &str) -> u16 {
        self.send(&format!("GET /{key} HTTP/1.1\r\nhost: short.test\r\n\r\n")).await;
        self.status().await
    }

    /// Of the next answer.
    pub async fn status(&mut self) -> u16 {
        let (mut head, mut buffer) = (String::new(), [0; 1024]);
        while !head.contains("\r\n\r\n") {
            let count = timeout(DEADLINE, self.0.read(&mut buffer)).await.unwrap().unwrap();
            assert_ne!(count, 0, "the connection was closed");
            head += &String::from_utf8_lossy(&buffer[..count]);
        }
        head.split(' ').nth(1).unwrap().parse().unwrap()
    }

    /// Reads so many answers that have no body.
    pub async fn until_answered(&mut self, count: usize) {
        let mut answers = Vec::new();
        while memchr::memmem::find_iter(&answers, "\r\n\r\n").count() < count {
            assert_ne!(timeout(DEADLINE, self.0.read_buf(&mut answers)).await.unwrap().unwrap(), 0);
        }
    }

    pub async fn until_closed(mut self) {
        let closed = timeout(DEADLINE, tokio::io::copy(&mut self.0, &mut tokio::io::sink())).await;
        assert!(closed.is_ok(), "the connection stays open");
    }
}
