//! What the HTTP API takes and gives. The doc comments here are the OpenAPI file's descriptions.

mod audit;
mod clicks;
mod domains;
mod job_defaults;
mod job_options;
mod jobs;
mod link_bodies;
mod link_schemas;
mod links;
mod people;
mod preview;
mod recipients;
mod reports;
mod results;
mod stats;
mod teams;
mod webhooks;

use serde::{Deserialize, Deserializer, Serialize};
use utoipa::{IntoParams, ToSchema};

pub use audit::*;
pub use clicks::*;
pub use domains::*;
pub use job_options::*;
pub use jobs::*;
pub use link_bodies::{LinkPatch, NewLink, NewLinks};
pub use links::*;
pub use people::*;
pub use preview::*;
pub use recipients::*;
pub use reports::*;
pub use results::*;
pub use stats::*;
pub use teams::*;
pub use webhooks::*;

pub use crate::job::RowStatus;
pub use crate::link_view::{ClickFields, LinkView};
pub use crate::rules::{RuleFields, VariantFields};
pub use crate::team::NewApiKey;

/// One page of a list.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct List<T> {
    pub items: Vec<T>,
    /// Pass it as `cursor` for the next page; null on the last. A page may be short, or empty, and still have one.
    #[schema(required)]
    pub next_cursor: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct PageQuery {
    /// Items on a page; 50 unless given.
    #[param(minimum = 1, maximum = 1000)]
    pub limit: Option<usize>,
    /// The `nextCursor` of the page before.
    pub cursor: Option<String>,
}

/// An error, as RFC 9457 describes it.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ProblemDetails {
    #[schema(example = "urn:linkmill:problem:url_invalid")]
    pub r#type: String,
    #[schema(example = "The destination is not a URL")]
    pub title: String,
    #[schema(example = 422)]
    pub status: u16,
    /// The cause, and often what to do about it.
    #[schema(example = "\"john.smith\" is not a URL")]
    pub detail: String,
    /// A stable name for programs to test.
    #[schema(example = "url_invalid")]
    pub code: String,
    /// The field or option at fault, if it is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(example = "longUrl")]
    pub field: Option<String>,
}

impl From<crate::Problem> for ProblemDetails {
    fn from(crate::Problem { code, message, field }: crate::Problem) -> Self {
        Self {
            r#type: format!("urn:linkmill:problem:{}", code.name()),
            title: code.title().to_owned(),
            status: code.status(),
            detail: message,
            code: code.name().to_owned(),
            field,
        }
    }
}

/// Tells a field that is `null` from one that is left out, which `#[serde(default)]` makes `None`.
fn present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(field: D) -> Result<Option<T>, D::Error> {
    T::deserialize(field).map(Some)
}
