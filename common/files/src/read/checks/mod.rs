//! What can only be told from all of a file's rows, while it can still be refused whole.

mod shared_links;
mod suspects;

use std::sync::Arc;

use linkmill_model::job::{Manifest, Mode};
use linkmill_model::rows::{Field, Layout, Row, Rows};
use linkmill_model::{Code, Problem, Warning, WarningCode, quote};

use self::shared_links::SharedLinks;
pub use self::suspects::has_merge_tag;
use self::suspects::{Suspects, has_text_after_url};
use crate::Input;

pub struct RowChecks<'a> {
    input: &'a Input<'a>,
    /// A column that has the meaning only by its name, although the job has a `campaign` too.
    pub doubtful_campaign_column: Option<u32>,
    shared_links: Option<SharedLinks>,
    merge_tags: Suspects,
    text_after_urls: Suspects,
    pub misleading_hyperlinks: Suspects,
}

impl<'a> RowChecks<'a> {
    pub fn new(input: &'a Input<'a>) -> Self {
        let may_share = input.mode() != Mode::Create || input.options.share_links == Some(true);
        Self {
            input,
            doubtful_campaign_column: None,
            shared_links: (!may_share).then(SharedLinks::default),
            merge_tags: Suspects::default(),
            text_after_urls: Suspects::default(),
            misleading_hyperlinks: Suspects::default(),
        }
    }

    pub fn see(&mut self, manifest: &Manifest, rows: &Arc<Rows>) -> Result<(), Problem> {
        let layout = &manifest.layout;
        let in_urls: Vec<_> =
            layout.uses().filter(|(field, _)| matches!(field, Field::LongUrl | Field::To)).collect();
        for row in rows.iter().filter(|row| row.problem.is_none()) {
            let cells = in_urls.iter().map(|&(field, column)| (field, row.cell(column as usize)));
            if cells.clone().any(|(_, cell)| has_merge_tag(cell)) {
                self.merge_tags.add(row.number);
            } else if cells.clone().any(|(field, cell)| field == Field::LongUrl && has_text_after_url(cell)) {
                self.text_after_urls.add(row.number);
            }
        }
        if let Some(shared_links) = &mut self.shared_links {
            shared_links.see(manifest, rows, &self.input.config.site)?;
        }
        if let Some((column, campaign)) =
            self.doubtful_campaign_column.zip(manifest.defaults.campaign.as_ref())
        {
            rows.iter().try_for_each(|row| check_campaign(layout, row, column, campaign.as_str()))?;
        }
        // Most files that will be refused show it in their first rows, and need not be uploaded to their end.
        if manifest.chunk_rows.len() == 1 { self.refuse_shared_links(manifest) } else { Ok(()) }
    }

    pub fn refuse_shared_links(&mut self, manifest: &Manifest) -> Result<(), Problem> {
        self.shared_links.as_mut().map_or(Ok(()), |shared_links| shared_links.check(&manifest.layout))
    }

    pub fn warnings(&self) -> Vec<Warning> {
        let all = [
            self.merge_tags.warning(WarningCode::MergeTag, "the destination still holds a merge tag, such as {{name}}, and nothing will fill it in; to put cells into a URL, give to"),
            self.text_after_urls.warning(WarningCode::TextAfterUrl, "there are words after the URL, and they have become part of the destination"),
            self.misleading_hyperlinks.warning(WarningCode::HyperlinkDiffers, "the cell shows one URL and its hyperlink leads to another, which was taken"),
        ];
        all.into_iter().flatten().collect()
    }
}

fn check_campaign(layout: &Layout, row: Row, column: u32, campaign: &str) -> Result<(), Problem> {
    let (cell, name) = (row.cell(column as usize).trim(), layout.name_of(column));
    if cell.is_empty() || cell == campaign || row.problem.is_some() {
        return Ok(());
    }
    let message = format!(
        "the job's campaign is {}, but the column {} has {} in row {}: give ignoreColumn={name} if that column is \
         your own data, or campaignColumn={name} if it decides",
        quote(campaign),
        quote(name),
        quote(cell),
        row.number.unwrap_or_default()
    );
    Err(Code::ColumnAmbiguous.because(message).with_field("campaignColumn"))
}
