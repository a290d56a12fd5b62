use std::sync::Arc;

use linkmill_backend::Order;
use linkmill_model::api::WorkspaceView;
use linkmill_model::audit::{Action, Values};
use linkmill_model::team::Workspace;
use linkmill_model::{Code, LinkGroup, Problem, WorkspaceName};
use linkmill_store::repo::list_reader::ListReader;
use linkmill_store::{Page, PageRequest, Result, Scan, Transaction, keys};

use crate::caller::Caller;
use crate::context::Context;
use crate::people::Users;

#[derive(Clone, Copy)]
pub struct Workspaces<'a>(pub(crate) &'a Arc<Context>);

fn unless_deleted(found: Option<Workspace>) -> Result<Workspace> {
    Ok(found.filter(|workspace| !workspace.deleted).ok_or_else(|| Problem::not_found("workspace"))?)
}

pub async fn require_workspace(tx: &Transaction, name: &WorkspaceName) -> Result<Workspace> {
    unless_deleted(tx.get(&keys::workspace(name)).await?)
}

fn view(workspace: Workspace) -> WorkspaceView {
    WorkspaceView { name: workspace.name.to_string(), created_at: workspace.created_at }
}

impl Workspaces<'_> {
    pub(crate) async fn find(self, name: &WorkspaceName) -> Result<Workspace> {
        unless_deleted(self.0.db.get(&keys::workspace(name)).await?)
    }

    /// The caller in the workspace that their request names, if they may be there.
    pub async fn enter(self, caller: Caller, named: Option<&str>) -> Result<Caller> {
        let workspace = match named {
            Some(name) => self.find_for(&caller, name).await?.name,
            // A key's workspace has been read with the key.
            None if caller.email().is_some() => self.find(&caller.workspace).await?.name,
            None => return Ok(caller),
        };
        Ok(Caller { workspace, ..caller })
    }

    async fn find_for(self, caller: &Caller, name: &str) -> Result<Workspace> {
        let name = WorkspaceName::parse(name).ok().filter(|name| caller.rights().access_in(name).is_some());
        self.find(&name.ok_or_else(|| Problem::not_found("workspace"))?).await
    }

    pub async fn get(self, caller: &Caller, name: &str) -> Result<WorkspaceView> {
        self.find_for(caller, name).await.map(view)
    }

    /// Those in which the caller has a role; for an operator, all.
    pub async fn list(self, caller: &Caller, page: PageRequest) -> Result<Page<WorkspaceView>> {
        if !caller.is_operator() {
            let own = self.0.db.get_many(caller.rights().roles.keys().map(keys::workspace).collect()).await?;
            let views = own.into_iter().filter_map(|found| unless_deleted(found).ok()).map(view).collect();
            return Ok(page.cut(views, |view: &WorkspaceView| &view.name));
        }
        let all = Scan::new(&self.0.db, keys::workspaces(), Order::Ascending, page.after);
        Ok(all.filtered_page(page.limit, |workspace| !workspace.deleted).await?.map(view))
    }

    /// Deleted ones too, whose old jobs still have to be erased.
    pub async fn all_names(self) -> Result<Vec<WorkspaceName>> {
        let all = Scan::ascending(&self.0.db, keys::workspaces()).skipping_newer().all().await?;
        Ok(all.into_iter().map(|workspace| workspace.name).collect())
    }

    pub async fn create(self, caller: &Caller, name: &str) -> Result<WorkspaceView> {
        let name = WorkspaceName::parse(name).map_err(|problem| problem.with_field("name"))?;
        let (key, new) = (keys::workspace(&name), Workspace::new(name, self.0.clock.now()));
        let auditor = self.0.auditor(caller);
        self.0
            .db
            .transact(&caller.actor, async |tx| {
                match tx.get(&key).await? {
                    None => {
                        tx.put(&key, &new);
                        auditor.put(&tx, None, Action::WorkspaceCreated, &new.name, Values::NONE);
                    }
                    // Its keys are random, so this is what an earlier attempt of this call wrote.
                    Some(found) if found == new => {}
                    Some(_) => {
                        let message = format!("there is, or was, a workspace {}", new.name);
                        return Err(Code::AlreadyExists.because(message).with_field("name").into());
                    }
                }
                Ok(())
            })
            .await?;
        Ok(view(new))
    }

    pub async fn delete(self, caller: &Caller, name: &str) -> Result<()> {
        let name = caller.acting_in(Some(name))?;
        if name == WorkspaceName::DEFAULT {
            return Err(Code::Conflict.because("the workspace default cannot be deleted").into());
        }
        if self.has_links(&name).await? {
            let message = "the workspace has links, which nobody could change afterwards: delete them first";
            return Err(Code::Conflict.because(message).into());
        }
        Users(self.0).remove_all_from(caller, &name).await?;
        let auditor = self.0.auditor(caller);
        let delete = |tx: &Transaction, workspace: &mut Workspace| {
            workspace.deleted = true;
            auditor.put(tx, None, Action::WorkspaceDeleted, &name, Values::NONE);
        };
        self.change(caller, &name, delete).await?;
        self.0.recent_keys.clear();
        Ok(())
    }

    async fn has_links(self, name: &WorkspaceName) -> Result<bool> {
        let mut list = ListReader::oldest_first(&self.0.db, LinkGroup::of_workspace(name));
        loop {
            let batch = list.next(1000).await?;
            if batch.is_empty() {
                return Ok(false);
            }
            if batch.iter().any(|listed| listed.link.is_some()) {
                return Ok(true);
            }
        }
    }

    pub(crate) async fn change(
        self,
        caller: &Caller,
        name: &WorkspaceName,
        change: impl Fn(&Transaction, &mut Workspace),
    ) -> Result<Workspace> {
        self.0
            .db
            .transact(&caller.actor, async |tx| {
                let mut workspace = require_workspace(&tx, name).await?;
                change(&tx, &mut workspace);
                tx.put(&keys::workspace(name), &workspace);
                Ok(workspace)
            })
            .await
    }
}
