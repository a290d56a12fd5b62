use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::Time;
use crate::team::{Access, ApiKey};

/// Who the caller is.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Me {
    /// Null for a key.
    #[schema(required, example = "ann@example.com")]
    pub email: Option<String>,
    #[schema(example = "default")]
    pub workspace: String,
    pub scopes: Vec<Access>,
    /// Whether it is an operator or the server's admin key, who also manage workspaces, domains and the blocklist.
    pub operator: bool,
    #[schema(example = "https://go.example.com")]
    pub base_url: String,
    pub read_only: bool,
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewWorkspace {
    #[schema(example = "sales", pattern = "^[a-z0-9-]{1,40}$")]
    pub name: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = Workspace)]
pub struct WorkspaceView {
    #[schema(example = "sales")]
    pub name: String,
    pub created_at: Time,
}

#[derive(Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct WorkspaceQuery {
    /// Another workspace than the caller's; for an operator only.
    pub workspace: Option<String>,
}

/// An API key.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = ApiKey)]
pub struct ApiKeyView {
    #[schema(example = "5f1c9a0e7b3d2468")]
    pub id: String,
    pub name: String,
    pub workspace: String,
    pub scopes: Vec<Access>,
    pub created_at: Time,
    pub expires_at: Option<Time>,
    pub requests_per_second: u32,
    pub links_per_day: Option<u32>,
    /// The key itself. It is shown once, when it is made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
}

impl Access {
    pub const ALL: [Self; 3] = [Self::Read, Self::Write, Self::Admin];

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// This and all that it includes.
    pub fn scopes(self) -> Vec<Self> {
        Self::ALL.into_iter().filter(|scope| *scope <= self).collect()
    }
}

impl From<ApiKey> for ApiKeyView {
    fn from(key: ApiKey) -> Self {
        Self {
            id: key.id(),
            name: key.name,
            workspace: key.workspace.to_string(),
            scopes: key.access.scopes(),
            created_at: key.created_at,
            expires_at: key.expires_at,
            requests_per_second: key.requests_per_second,
            links_per_day: key.links_per_day,
            key: None,
        }
    }
}

/// A host that no link may lead to. It covers its subdomains.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BlockedHost {
    #[schema(example = "phishing.example")]
    pub host: String,
}

/// A message that workers gave up on.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct DeadLetterView {
    /// The queue that it came from.
    #[schema(example = "clicks")]
    pub lane: String,
    pub reason: String,
    /// What it holds, as far as that can be read.
    pub content: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Replayed {
    /// How many dead letters went back to their queues.
    pub replayed: usize,
}
