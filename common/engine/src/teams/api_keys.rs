use std::sync::Arc;

use linkmill_backend::Order;
use linkmill_model::api::{ApiKeyView, Me, NewApiKey};
use linkmill_model::audit::{Action, Values};
use linkmill_model::team::ApiKey;
use linkmill_model::{Code, Problem, WorkspaceName, hash_of_token};
use linkmill_store::{Actor, Page, PageRequest, RecordKey, Result, Scan, keys};
use serde_json::json;
use subtle::ConstantTimeEq;
use tokio::time::Instant;

use super::workspaces::require_workspace;
use crate::caller::Caller;
use crate::context::Context;
use crate::settings::StoreMode;

/// Far more than any id has. A longer one could be too long for the store to be asked about it.
const ID_BYTES: usize = 64;

#[derive(Clone, Copy)]
pub struct ApiKeys<'a>(pub(crate) &'a Arc<Context>);

impl ApiKeys<'_> {
    pub async fn authenticate(self, token: &str) -> Result<Caller> {
        let hash = hash_of_token(token);
        if hash.ct_eq(&self.0.credentials.admin_key_hash).into() {
            return Ok(Caller::of(Actor::Operator));
        }
        let unknown = || Code::Unauthorized.because("the API key is wrong, or has been revoked");
        let workspace = ApiKey::workspace_of(token).ok_or_else(unknown)?;
        let key = self.find_by_hash(&workspace, &hash).await?.ok_or_else(unknown)?;
        match key.expired_by(self.0.clock.now()) {
            Some(end) => Err(Code::Unauthorized.because(format!("the API key expired at {end}")).into()),
            None => Ok(Caller::of(Actor::ApiKey(key))),
        }
    }

    /// `None` also if the key's workspace has been deleted.
    pub(crate) async fn find_by_hash(
        self,
        name: &WorkspaceName,
        hash: &[u8; 32],
    ) -> Result<Option<Arc<ApiKey>>> {
        if let Some(key) = self.0.recent_keys.get(hash) {
            return Ok(Some(key));
        }
        let read_at = Instant::now();
        let (key, workspace) =
            self.0.db.get_both(keys::api_key(name, &ApiKey::id_of(hash)), keys::workspace(name)).await?;
        let has_workspace = workspace.is_some_and(|workspace| !workspace.deleted);
        let key = key.filter(|key| key.hash == *hash && has_workspace).map(Arc::new);
        Ok(key.inspect(|key| self.0.recent_keys.insert(key, read_at)))
    }

    pub fn describe(self, caller: &Caller) -> Me {
        Me {
            email: caller.email().map(ToString::to_string),
            workspace: caller.workspace.to_string(),
            scopes: caller.access().scopes(),
            operator: caller.is_operator(),
            base_url: self.0.config.peek().site.base_url(),
            read_only: self.0.settings.store_mode != StoreMode::ReadWrite,
        }
    }

    pub async fn list(
        self,
        caller: &Caller,
        workspace: Option<&str>,
        page: PageRequest,
    ) -> Result<Page<ApiKeyView>> {
        let partitions = keys::api_keys(&caller.acting_in(workspace)?);
        let all = Scan::new(&self.0.db, partitions, Order::Ascending, page.after);
        Ok(all.page(page.limit).await?.map(Into::into))
    }

    pub async fn get(self, caller: &Caller, workspace: Option<&str>, id: &str) -> Result<ApiKeyView> {
        let (_, key) = self.find(caller, workspace, id).await?;
        Ok(key.into())
    }

    /// The view has the key's token, which is not stored.
    pub async fn create(self, caller: &Caller, new: NewApiKey) -> Result<ApiKeyView> {
        let workspace = caller.acting_in(new.workspace.as_deref())?;
        if caller.email().is_some()
            && !caller.is_operator()
            && new.requests_per_second > Some(ApiKey::DEFAULT_RATE)
        {
            let message = format!(
                "only an operator can give a key more than {} requests a second",
                ApiKey::DEFAULT_RATE
            );
            return Err(Code::Forbidden.because(message).with_field("requestsPerSecond").into());
        }
        let (key, token) = ApiKey::generate(workspace, &new, caller.key(), self.0.clock.now())?;
        let (auditor, values) =
            (self.0.auditor(caller), Values::of_new(json!(ApiKeyView::from(key.clone()))));
        self.0
            .db
            .transact(&caller.actor, async |tx| {
                require_workspace(&tx, &key.workspace).await?;
                tx.put(&keys::api_key(&key.workspace, &key.id()), &key);
                auditor.put(&tx, Some(&key.workspace), Action::KeyCreated, key.id(), values.clone());
                Ok(())
            })
            .await?;
        Ok(ApiKeyView { key: Some(token), ..key.into() })
    }

    pub async fn revoke(self, caller: &Caller, workspace: Option<&str>, id: &str) -> Result<()> {
        let (record_key, key) = self.find(caller, workspace, id).await?;
        let (auditor, values) =
            (self.0.auditor(caller), Values::of_removed(json!(ApiKeyView::from(key.clone()))));
        let revoke = self.0.db.transact(&caller.actor, async |tx| {
            tx.delete(&record_key);
            auditor.put(&tx, Some(&key.workspace), Action::KeyRevoked, id, values.clone());
            Ok(())
        });
        revoke.await?;
        self.0.recent_keys.clear();
        Ok(())
    }

    async fn find(
        self,
        caller: &Caller,
        workspace: Option<&str>,
        id: &str,
    ) -> Result<(RecordKey<ApiKey>, ApiKey)> {
        let record_key = keys::api_key(&caller.acting_in(workspace)?, id);
        let found = if id.len() <= ID_BYTES { self.0.db.get(&record_key).await? } else { None };
        Ok((record_key, found.ok_or_else(|| Problem::not_found("API key"))?))
    }
}
