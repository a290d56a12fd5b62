use linkmill_model::WorkspaceName;
use linkmill_model::team::ApiKey;

use super::{ApiKeys, not_found, workspaces};
use crate::Result;
use crate::codec::records;
use crate::db::{Slot, decode};
use crate::scan::{Cursor, Page, Scan};
use linkmill_backend::{Order, RecordKind};

records! { ApiKey: "API key", }

pub(crate) fn slot(workspace: &WorkspaceName, id: &str) -> Slot<ApiKey> {
    Slot::new(RecordKind::ApiKeys, &[workspace.as_str().as_bytes()], &[id.as_bytes()])
}

impl ApiKeys<'_> {
    /// The key with this hash, unless it or its workspace is gone.
    pub async fn find(self, workspace: &WorkspaceName, hash: &[u8; 32]) -> Result<Option<ApiKey>> {
        let keys = [slot(workspace, &ApiKey::id_of(hash)).key, workspaces::slot(workspace).key];
        let found = self.0.get_bytes(&keys).await?;
        let owner: Option<linkmill_model::team::Workspace> = decode(found[1].as_ref())?;
        let key = decode::<ApiKey>(found[0].as_ref())?.filter(|key| key.hash == *hash);
        Ok(key.filter(|_| owner.is_some_and(|owner| !owner.deleted)))
    }

    pub async fn get(self, workspace: &WorkspaceName, id: &str) -> Result<ApiKey> {
        let found = if id.len() <= 64 { self.0.get(&slot(workspace, id)).await? } else { None };
        Ok(found.ok_or_else(|| not_found("API key"))?)
    }

    pub async fn list(
        self,
        workspace: &WorkspaceName,
        after: Option<Cursor>,
        limit: usize,
    ) -> Result<Page<ApiKey>> {
        Scan::new(self.0, [slot(workspace, "")], Order::Ascending, after).page(limit, |_| true).await
    }

    pub async fn add(self, key: ApiKey) -> Result<ApiKey> {
        self.0.workspaces().get(&key.workspace).await?;
        self.0.get_or_insert(&slot(&key.workspace, &key.id()), key).await
    }

    pub async fn revoke(self, workspace: &WorkspaceName, id: &str) -> Result<()> {
        self.get(workspace, id).await?;
        self.0.delete_all(vec![slot(workspace, id).key]).await
    }
}
