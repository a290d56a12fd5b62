//! The short URLs that a table's rows have already, from an earlier job of ours.

use std::ops::Range;

use linkmill_model::job::{Mode, RowStatus};
use linkmill_model::rows::{EarlierResult, FileKind, Layout};
use linkmill_model::{LinkLabel, Problem, SiteConfig};

use super::raw_row::RawRow;
use crate::Input;
use crate::names::normal;
use crate::result_columns::{ResultColumns, is_named, read_error_cell, short_url_name};

/// Its indexes are those of the file, which still has the columns that results added.
pub struct Earlier {
    pub kind: FileKind,
    /// Whether these are results in which rows have their short URLs.
    pub names_links: bool,
    ours: Option<ResultColumns>,
    /// Where the short URL of each of a row's links is.
    short_urls: Vec<Option<usize>>,
}

impl Earlier {
    pub fn new(header: &[String], rows: &[RawRow], is_our_export: bool, input: &Input) -> Self {
        let mut ours = ResultColumns::find(header);
        if let Some(ours) = &mut ours
            && input.mode() == Mode::Update
            && let [(None, column)] = &mut ours.short_urls[..]
        {
            *column = short_url_column(header, rows, *column);
        }
        let is_filled = |&(_, column): &(_, usize)| rows.iter().any(|row| !row.cell(column).is_empty());
        let names_links = ours.as_ref().is_some_and(|ours| ours.short_urls.iter().any(is_filled));
        let kind = match ours {
            Some(_) if !is_our_export || input.mode() != Mode::Import => FileKind::OurResults,
            _ if is_our_export => FileKind::OurExport,
            _ => FileKind::Callers,
        };
        Self { kind, names_links, ours, short_urls: Vec::new() }
    }

    /// The columns that results added. New results take their place.
    pub fn added_columns(&self) -> Range<usize> {
        self.ours.as_ref().map(|ours| ours.all.clone()).unwrap_or_default()
    }

    /// One for each link that a row has in the file.
    pub fn labels(&self) -> Vec<Option<LinkLabel>> {
        self.ours
            .as_ref()
            .map_or(vec![None], |ours| ours.short_urls.iter().map(|(label, _)| label.clone()).collect())
    }

    pub fn has_labels(&self) -> bool {
        self.labels().iter().any(Option::is_some)
    }

    /// Finds the column that goes with each of the layout's links. `callers` are the columns that can hold
    /// short URLs in a file that is no results file.
    pub fn match_links(&mut self, layout: &Layout, callers: &[usize], input: &Input) {
        let is_wanted = match input.mode() {
            Mode::Create => input.options.new_links != Some(true),
            Mode::Update => self.ours.is_some(),
            Mode::Import => false,
        };
        let candidates: Vec<_> = match &self.ours {
            _ if !is_wanted => return,
            Some(ours) => {
                ours.short_urls.iter().map(|(label, at)| (short_url_name(label.as_ref()), *at)).collect()
            }
            None => callers.iter().map(|&at| (layout.name_of(at as u32).to_owned(), at)).collect(),
        };
        let column_of = |link: usize| {
            let wanted = short_url_name(layout.links.get(link).and_then(|link| link.label.as_ref()));
            candidates.iter().find(|(name, _)| normal(name) == normal(&wanted)).map(|&(_, at)| at)
        };
        self.short_urls = (0..layout.links_in_a_row()).map(column_of).collect();
        // Under whatever name, the row has a short URL.
        if self.short_urls.iter().all(Option::is_none) {
            self.short_urls = Vec::from_iter(candidates.first().map(|&(_, at)| Some(at)));
        }
    }

    pub fn result_of(&self, row: &RawRow, config: &SiteConfig) -> Option<EarlierResult> {
        let short_url = |column: &Option<usize>| {
            let cell = column.map(|column| row.cell(column));
            cell.filter(|cell| self.ours.is_some() || config.is_short_url(cell)).unwrap_or("").to_owned()
        };
        let short_urls: Vec<_> = self.short_urls.iter().map(short_url).collect();
        let was_updated = self.ours.as_ref().is_some_and(|ours| {
            row.cell(ours.status) == RowStatus::Updated.name()
                && ours.warning.is_none_or(|at| row.cell(at).is_empty())
        });
        short_urls.iter().any(|url| !url.is_empty()).then_some(EarlierResult { short_urls, was_updated })
    }

    pub fn error_of(&self, row: &RawRow) -> Option<Problem> {
        read_error_cell(row.cell(self.ours.as_ref()?.error))
    }
}

/// The column of short URLs that an update matches by. It is usually the one that our results added.
/// In the results of an earlier update it is the caller's own, since ours is empty in failed rows.
fn short_url_column(header: &[String], rows: &[RawRow], ours: usize) -> usize {
    let is_repeated = |&own: &usize| {
        let agrees = |row: &RawRow| {
            row.cell(ours).is_empty()
                || (!row.cell(own).is_empty() && row.cell(ours).ends_with(row.cell(own)))
        };
        is_named(&header[own], "short_url") && rows.iter().all(agrees)
    };
    (0..ours).rfind(is_repeated).unwrap_or(ours)
}
