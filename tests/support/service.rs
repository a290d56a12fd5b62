//! A whole installation, with a store, queues and a cache of its own.

use std::path::Path;
use std::process::Output;

use futures_util::future::join_all;
use tempfile::TempDir;

use super::{Client, Process, Settings, free_port, linkmill};

pub const SECRET: &str = "0123456789abcdef0123456789abcdef";
pub const ADMIN_KEY: &str = "admin-key-for-tests-0123456789abcdef";
/// Nothing is ever sent there.
pub const BASE_URL: &str = "https://short.test";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setup {
    /// One process.
    Embedded,
    /// Two gateways and two workers, one of which is also the notifier.
    Cluster,
}

impl Setup {
    /// The settings of a new, empty installation. Later ones win.
    pub fn settings(self, extra: &[(&str, &str)]) -> Settings {
        let name = format!("test-{:016x}", fastrand::u64(..));
        let service =
            |name: &str| std::env::var(format!("LINKMILL_TEST_{name}_URL")).expect("run scripts/test");
        let services = if self == Self::Cluster {
            ["DYNAMODB", "AMQP", "REDIS"].map(service)
        } else {
            Default::default()
        };
        let common = [
            ("LINKMILL_LISTEN", "127.0.0.1:0"),
            ("LINKMILL_BASE_URL", BASE_URL),
            ("LINKMILL_SECRET", SECRET),
            ("LINKMILL_ADMIN_KEY", ADMIN_KEY),
            ("LINKMILL_WEBHOOK_ALLOW", "127.0.0.0/8"),
        ];
        let cluster = [
            ("LINKMILL_STORE", "dynamodb"),
            ("LINKMILL_DYNAMODB_TABLE", &name),
            ("LINKMILL_NAMESPACE", &name),
            ("AWS_ENDPOINT_URL", &services[0]),
            ("LINKMILL_AMQP_URL", &services[1]),
            ("LINKMILL_REDIS_URL", &services[2]),
            ("AWS_REGION", "us-east-1"),
            ("AWS_ACCESS_KEY_ID", "test"),
            ("AWS_SECRET_ACCESS_KEY", "test"),
        ];
        let all = common.iter().chain(cluster.iter().filter(|_| self == Self::Cluster)).chain(extra);
        all.map(|(name, value)| ((*name).to_owned(), (*value).to_owned())).collect()
    }

    fn roles(self) -> &'static [&'static str] {
        match self {
            Self::Embedded => &["gateway,worker,notifier"],
            Self::Cluster => &["gateway", "gateway", "worker,notifier", "worker"],
        }
    }
}

pub struct Service {
    pub processes: Vec<Process>,
    settings: Settings,
    dir: TempDir,
}

impl Service {
    pub async fn start(setup: Setup) -> Self {
        Self::with(setup, &[]).await
    }

    /// With more settings, such as `("LINKMILL_KEY_LENGTH", "4")`.
    pub async fn with(setup: Setup, extra: &[(&str, &str)]) -> Self {
        Self::of_roles(setup.roles(), setup.settings(extra)).await
    }

    /// A process for each list of roles.
    pub async fn of_roles(roles: &[&str], settings: Settings) -> Self {
        let dir = TempDir::new().unwrap();
        let start = async |(number, roles): (usize, &&str)| {
            let mut settings = settings.clone();
            settings.insert("LINKMILL_ROLES".into(), (*roles).into());
            Process::start(&dir.path().join(format!("process-{number}")), settings).await
        };
        Self { processes: join_all(roles.iter().enumerate().map(start)).await, settings, dir }
    }

    /// Starts one more process, with settings of its own and a port that it keeps when it restarts.
    pub async fn add(&mut self, roles: &str, extra: &[(&str, &str)]) -> Client {
        let (mut settings, listen) = (self.settings.clone(), format!("127.0.0.1:{}", free_port()));
        let own = [&[("LINKMILL_ROLES", roles), ("LINKMILL_LISTEN", &listen)], extra].concat();
        settings.extend(own.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())));
        let dir = self.dir().join(format!("process-{}", self.processes.len()));
        self.processes.push(Process::start(&dir, settings).await);
        Client::new(&format!("http://{listen}"))
    }

    pub fn with_role(&mut self, role: &str) -> impl Iterator<Item = &mut Process> {
        self.processes.iter_mut().filter(move |process| process.settings["LINKMILL_ROLES"].contains(role))
    }

    pub fn gateways(&self) -> impl Iterator<Item = Client> {
        let gateways =
            self.processes.iter().filter(|process| process.settings["LINKMILL_ROLES"].contains("gateway"));
        gateways.map(|process| Client::new(&process.url))
    }

    /// The first gateway, with the admin key.
    pub fn api(&self) -> Client {
        self.gateways().next().unwrap()
    }

    /// Another gateway, if there is one.
    pub fn other_api(&self) -> Client {
        self.gateways().last().unwrap()
    }

    /// A folder for the test's own files, in which [`Self::cli`] runs.
    pub fn dir(&self) -> &Path {
        self.dir.path()
    }

    /// A client command that talks to the first gateway.
    pub fn command(&self, args: &[&str]) -> tokio::process::Command {
        let settings =
            [("LINKMILL_URL".into(), self.api().url), ("LINKMILL_API_KEY".into(), ADMIN_KEY.into())];
        let mut command = tokio::process::Command::from(linkmill(&settings.into()));
        command.args(args).current_dir(self.dir()).kill_on_drop(true);
        command
    }

    pub async fn cli(&self, args: &[&str]) -> Output {
        tokio::time::timeout(super::DEADLINE, self.command(args).output()).await.unwrap().unwrap()
    }

    /// The standard output of a command that must succeed.
    pub async fn cli_text(&self, args: &[&str]) -> String {
        let output = self.cli(args).await;
        assert!(output.status.success(), "{args:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }
}
