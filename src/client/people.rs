//! `users`, `invitations` and `audit`.

use anyhow::Result;
use clap::{Args, Subcommand};
use linkmill_model::api::{
    AuditQuery, InvitationView, NewInvitation, PeopleQuery, UserPatch, WorkspaceQuery,
};
use linkmill_model::team::Access;
use reqwest::RequestBuilder;

use super::api::{ApiClient, PageFlags};
use super::flags::{QueryFlags, one_of};
use super::print;

pub const AUDIT_COLUMNS: [&str; 6] = ["time", "actor", "action", "subject", "before", "after"];

#[derive(Args, Default)]
pub struct ListArgs {
    #[command(flatten)]
    query: QueryFlags<PeopleQuery>,
    #[command(flatten)]
    page: PageFlags,
}

#[derive(Subcommand)]
pub enum UsersCommand {
    /// List the workspace's people
    List(ListArgs),
    /// Print a one-use link that lets a person in
    Invite {
        /// Without it, whoever opens an operator's link chooses the address
        #[arg(required_unless_present = "operator")]
        email: Option<String>,
        /// Each includes those before it [default: write]
        #[arg(long, value_parser = one_of::<Access>())]
        role: Option<Access>,
        /// Another workspace; for the admin key only
        #[arg(long)]
        workspace: Option<String>,
        /// Make them an operator, who may do everything in every workspace
        #[arg(long, conflicts_with_all = ["role", "workspace"])]
        operator: bool,
    },
    /// Change a person's role, or make them an operator no longer
    Edit {
        email: String,
        /// Their role in the workspace
        #[arg(long, value_parser = one_of::<Access>(), required_unless_present = "no_operator")]
        role: Option<Access>,
        /// Take away that they are an operator
        #[arg(long)]
        no_operator: bool,
        #[command(flatten)]
        workspace: QueryFlags<WorkspaceQuery>,
    },
    /// Print a one-use link with which a person sets a new password
    ResetPassword { email: String },
    /// Remove a person from the workspace, or with --all from the server
    Remove {
        email: String,
        #[command(flatten)]
        query: QueryFlags<PeopleQuery>,
    },
}

#[derive(Subcommand)]
pub enum InvitationsCommand {
    /// List those that have not been used
    List(ListArgs),
    /// Withdraw one, by its id
    Withdraw { id: String },
}

#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct AuditArgs {
    #[command(flatten)]
    query: QueryFlags<AuditQuery>,
    #[command(flatten)]
    page: PageFlags,
}

lists_by_default!(UsersCommand, InvitationsCommand);

async fn print_link(api: &ApiClient, request: RequestBuilder) -> Result<()> {
    if api.as_json {
        return api.show(request).await;
    }
    let InvitationView { url, expires_at, .. } = api.json(request).await?;
    eprintln!("Pass this link on. It works once, until {expires_at}, and is not shown again:");
    print::line(url.unwrap_or_default())
}

impl UsersCommand {
    pub async fn run(self, api: &ApiClient) -> Result<()> {
        match self {
            Self::List(ListArgs { query: QueryFlags(query), page }) => {
                let roles = if query.all.is_some() { "roles" } else { "role" };
                api.list(api.get(&["users"]).query(&query), page, &["email", roles, "operator", "createdAt"])
                    .await
            }
            Self::Invite { email, role, workspace, operator } => {
                let new = NewInvitation { email, role, workspace, operator };
                print_link(api, api.post(&["invitations"]).json(&new)).await
            }
            Self::Edit { email, role, no_operator, workspace: QueryFlags(workspace) } => {
                let operator = no_operator.then_some(false);
                api.show(api.patch(&["users", &email], &UserPatch { role, operator }).query(&workspace)).await
            }
            Self::ResetPassword { email } => {
                print_link(api, api.post(&["users", &email, "password-link"])).await
            }
            Self::Remove { email, query: QueryFlags(query) } => {
                api.show(api.delete(&["users", &email]).query(&query)).await
            }
        }
    }
}

impl InvitationsCommand {
    pub async fn run(self, api: &ApiClient) -> Result<()> {
        match self {
            Self::List(ListArgs { query: QueryFlags(query), page }) => {
                let columns = ["id", "kind", "email", "workspace", "role", "expiresAt"];
                api.list(api.get(&["invitations"]).query(&query), page, &columns).await
            }
            Self::Withdraw { id } => api.show(api.delete(&["invitations", &id])).await,
        }
    }
}

impl AuditArgs {
    pub async fn run(self, api: &ApiClient) -> Result<()> {
        api.list(api.get(&["audit"]).query(&self.query.0), self.page, &AUDIT_COLUMNS).await
    }
}
