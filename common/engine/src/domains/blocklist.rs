use std::sync::Arc;

use linkmill_model::api::BlockedHost;
use linkmill_model::audit::{Action, Values};
use linkmill_model::{Code, ConfigEntry, Domain, Problem, host_of, limits};
use linkmill_store::repo::site_config;
use linkmill_store::{Page, PageRequest, Result, keys};

use crate::caller::Caller;
use crate::context::Context;

#[derive(Clone, Copy)]
pub struct Blocklist<'a>(pub(crate) &'a Arc<Context>);

impl Blocklist<'_> {
    pub async fn list(self, page: PageRequest) -> Result<Page<BlockedHost>> {
        let config = self.0.config.fresh().await?;
        Ok(page.cut(config.blocked_hosts().collect(), |host| host.as_str()).map(view))
    }

    pub async fn add(self, caller: &Caller, host: &str) -> Result<BlockedHost> {
        let host = parse_host(host).map_err(|problem| problem.with_field("host"))?;
        if self.0.config.peek().blocked_hosts().len() >= limits::BLOCKED_HOSTS {
            let message = format!("the blocklist has {} hosts at most", limits::BLOCKED_HOSTS);
            return Err(Code::LimitReached.because(message).into());
        }
        let (key, entry) = (keys::blocked_host(&host), ConfigEntry::BlockedHost(host.clone()));
        let auditor = self.0.auditor(caller);
        let add = self.0.db.transact(&caller.actor, async |tx| {
            if tx.get(&key).await?.is_none() {
                auditor.put(&tx, None, Action::HostBlocked, &host, Values::NONE);
            }
            site_config::set(&tx, &key, Some(entry.clone())).await
        });
        add.await?;
        self.0.changes.catch_up().await;
        Ok(view(&host))
    }

    pub async fn remove(self, caller: &Caller, host: &str) -> Result<()> {
        let host = parse_host(host).map_err(|_| Problem::not_found("host"))?;
        let (key, auditor) = (keys::blocked_host(&host), self.0.auditor(caller));
        self.0
            .db
            .transact(&caller.actor, async |tx| {
                if tx.get(&key).await?.is_none() {
                    return Err(Code::NotFound.because("that host is not on the blocklist").into());
                }
                auditor.put(&tx, None, Action::HostUnblocked, &host, Values::NONE);
                site_config::set(&tx, &key, None).await
            })
            .await?;
        self.0.changes.catch_up().await;
        Ok(())
    }
}

/// A host is blocked with its subdomains and on every port, so `*.` and a port are dropped.
fn parse_host(text: &str) -> Result<Domain, Problem> {
    let with_port = Domain::parse(text.trim().trim_start_matches("*."))?;
    let (host, _) = host_of(with_port.as_str());
    Domain::parse(host)
}

fn view(host: &Domain) -> BlockedHost {
    BlockedHost { host: host.to_string() }
}
