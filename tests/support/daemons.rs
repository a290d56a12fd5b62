//! Servers of a test's own, which it may kill without disturbing other tests.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use tempfile::TempDir;
use tokio::net::TcpStream;

use super::{DEADLINE, eventually_within};

/// Lower than those that the kernel hands out itself, so it is still free after a restart.
pub fn free_port() -> u16 {
    static TAKEN: Mutex<BTreeSet<u16>> = Mutex::new(BTreeSet::new());
    let is_free =
        |port: &u16| TAKEN.lock().unwrap().insert(*port) && TcpListener::bind(("127.0.0.1", *port)).is_ok();
    std::iter::repeat_with(|| fastrand::u16(10_000..32_000)).find(is_free).unwrap()
}

pub struct Daemon {
    pub port: u16,
    command: Command,
    child: Child,
    dir: TempDir,
}

impl Daemon {
    /// `prepare` is given a new folder and a free port, and gives the command line that listens there.
    pub async fn start(prepare: impl FnOnce(&Path, u16) -> Vec<String>) -> Self {
        let (dir, port) = (TempDir::new().unwrap(), free_port());
        let log = File::create(dir.path().join("output")).unwrap();
        // As `start` in scripts/lib.sh does it: in a session of its own, and never outliving the test.
        let mut command = Command::new("setsid");
        command.args(words("setpriv --pdeathsig KILL")).args(prepare(dir.path(), port)).current_dir(&dir);
        let child =
            command.stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        let mut daemon = Self { port, command, child, dir };
        daemon.until_listening().await;
        daemon
    }

    async fn until_listening(&mut self) {
        eventually_within(3 * DEADLINE, "a daemon listens", async || {
            assert_eq!(self.child.try_wait().unwrap(), None, "{:?} has exited", self.command);
            TcpStream::connect(("127.0.0.1", self.port)).await.ok()
        })
        .await;
    }

    /// SIGKILL.
    pub fn kill(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }

    /// Kills it, and starts it on the same port with the files that it left.
    pub async fn restart(&mut self) {
        self.kill();
        self.child = self.command.spawn().unwrap();
        self.until_listening().await;
    }

    /// It saves often, so that a restart brings back a state that is a little old.
    pub async fn redis() -> Self {
        Self::start(|_, port| words(&format!("redis-server --bind 127.0.0.1 --port {port} --save 1 1"))).await
    }

    /// `variables` are `NAME=VALUE`. `BIND` is the address to listen on.
    pub async fn haproxy(config: &str, variables: &[String]) -> Self {
        Self::start(|dir, port| {
            fs::write(dir.join("haproxy.cfg"), config).unwrap();
            [&words(&format!("env BIND=127.0.0.1:{port}")), variables, &words("haproxy -db -f haproxy.cfg")]
                .concat()
        })
        .await
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            super::process::show_end_of(&self.dir.path().join("output"));
        }
    }
}

pub fn words(line: &str) -> Vec<String> {
    line.split(' ').map(str::to_owned).collect()
}

pub struct Broker {
    pub nodes: Vec<Daemon>,
    password: String,
    _epmd: Daemon,
}

impl Broker {
    /// A RabbitMQ cluster.
    pub async fn start(size: usize) -> Self {
        let epmd = Daemon::start(|_, port| words(&format!("epmd -address 127.0.0.1 -port {port}"))).await;
        let password = format!("p{:032x}", fastrand::u128(..));
        let node_ports: Vec<_> = (0..size).map(|_| free_port()).collect();
        let mut settings = vec!["default_user = linkmill".to_owned(), format!("default_pass = {password}")];
        let mut nodes = Vec::new();
        for node_port in node_ports {
            // Each joins those that have started before it.
            settings.push(format!(
                "cluster_formation.classic_config.nodes.{node_port} = node-{node_port}@localhost"
            ));
            let node = Daemon::start(|dir, port| {
                let cookie = dir.join(".erlang.cookie");
                fs::write(&cookie, &password).unwrap();
                fs::set_permissions(&cookie, PermissionsExt::from_mode(0o400)).unwrap();
                let script = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/rabbitmq-node").to_owned();
                let place = [script, dir.display().to_string(), epmd.port.to_string(), node_port.to_string()];
                [&place[..], &settings, &[format!("listeners.tcp.1 = 127.0.0.1:{port}")]].concat()
            });
            nodes.push(node.await);
        }
        Self { nodes, password, _epmd: epmd }
    }

    /// By way of this port: a node's, or a load balancer's.
    pub fn url(&self, port: u16) -> String {
        format!("amqp://linkmill:{}@127.0.0.1:{port}/%2f", self.password)
    }
}
