//! Single clicks: storing them, and reading them as a feed, by link and as a file.

mod campaign_filter;
mod export;
mod feed;
mod storing;
mod views;

use std::sync::Arc;

pub use self::export::ClickExport;
pub(crate) use self::views::{Chosen, views_of};
use crate::context::Context;

#[derive(Clone, Copy)]
pub struct Clicks<'a>(pub(crate) &'a Arc<Context>);
