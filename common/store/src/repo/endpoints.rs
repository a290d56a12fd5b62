//! A workspace's webhook endpoints.

use linkmill_model::webhook::{Endpoint, EndpointId};
use linkmill_model::{Code, WorkspaceName, limits};

use super::{Endpoints, not_found, workspaces};
use crate::Result;
use crate::codec::records;
use crate::db::Slot;
use crate::scan::Scan;
use linkmill_backend::RecordKind;

records! { Endpoint: "webhook endpoint", }

pub(crate) fn slot(workspace: &WorkspaceName, id: EndpointId) -> Slot<Endpoint> {
    Slot::new(RecordKind::Endpoints, &[workspace.as_str().as_bytes()], &[&id.0.to_be_bytes()])
}

impl Endpoints<'_> {
    pub async fn get(self, workspace: &WorkspaceName, id: EndpointId) -> Result<Endpoint> {
        Ok(self.0.get(&slot(workspace, id)).await?.ok_or_else(|| not_found("endpoint"))?)
    }

    /// Oldest first.
    pub async fn all(self, workspace: &WorkspaceName) -> Result<Vec<Endpoint>> {
        let mut all = Scan::ascending(self.0, [slot(workspace, EndpointId::CALLBACK)]).all().await?;
        all.sort_by_key(|endpoint| endpoint.created_at);
        Ok(all)
    }

    pub async fn add(self, workspace: &WorkspaceName, endpoint: &Endpoint) -> Result<()> {
        let mut tx = self.0.transaction();
        while tx.get(&slot(workspace, endpoint.id)).await?.is_none() {
            let mut owner = workspaces::require(&mut tx, workspace).await?;
            if owner.endpoints >= limits::WEBHOOK_ENDPOINTS {
                let message = format!("a workspace has {} endpoints at most", limits::WEBHOOK_ENDPOINTS);
                return Err(Code::LimitReached.because(message).into());
            }
            owner.endpoints += 1;
            tx.put(&workspaces::slot(workspace), &owner);
            tx.put(&slot(workspace, endpoint.id), endpoint);
            tx.commit().await?;
        }
        Ok(())
    }

    pub async fn change(
        self,
        workspace: &WorkspaceName,
        id: EndpointId,
        change: impl Fn(&mut Endpoint),
    ) -> Result<Endpoint> {
        let mut tx = self.0.transaction();
        loop {
            let mut endpoint = tx.get(&slot(workspace, id)).await?.ok_or_else(|| not_found("endpoint"))?;
            change(&mut endpoint);
            tx.put(&slot(workspace, id), &endpoint);
            if tx.commit().await? {
                return Ok(endpoint);
            }
        }
    }

    pub async fn remove(self, workspace: &WorkspaceName, id: EndpointId) -> Result<()> {
        self.get(workspace, id).await?;
        let mut tx = self.0.transaction();
        while tx.get(&slot(workspace, id)).await?.is_some() {
            let mut owner = workspaces::require(&mut tx, workspace).await?;
            owner.endpoints = owner.endpoints.saturating_sub(1);
            tx.put(&workspaces::slot(workspace), &owner);
            tx.delete(&slot(workspace, id));
            tx.commit().await?;
        }
        Ok(())
    }
}
